def push(items, x):
    items.append(x)  # error: did not make


kernel by_a_helper(x: int64) -> int64:
    items = [x]
    push(items, x)
    return len(items)


kernel by_another_name(x: int64) -> int64:
    a = b = []
    b.append(x)
    a.append(x)  # error: another name
    return len(b)


kernel seen_by_another_name(x: int64) -> int64:
    a = [x]
    b = a
    a.append(x)
    return len(b)  # error: another name


kernel under_a_for(x: int64) -> int64:
    a = [x]
    for v in a:
        a.append(v)  # error: is going through
    return len(a)


kernel a_row_changes(x: N * int64) -> int64:
    rows, row = [], copy(x)
    rows.append(row)
    row[0] = 1
    return rows[0][0]  # error: another name


kernel an_inner_list_grows(x: int64) -> int64:
    rows, row = [], [x]
    rows.append(row)
    row.append(x)
    return len(rows[0])  # error: another name


kernel a_row_is_popped(x: N * int64) -> int64:
    rows = [x + 1]
    last = rows[-1]
    rows.pop()
    rows.append(x + 2)
    return last[0]  # error: another name


kernel in_an_expression(x: int64) -> int64:
    a = []
    a.append(x)
    return a.pop() if x else 0  # error: in a statement of its own


kernel a_tuple_as_an_index(m: N * N * int64) -> int64:
    pairs = [(0, 1)]
    return sum(m[pairs[0]])  # error: unpack it first
