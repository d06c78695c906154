kernel sliced(x: N * int32) -> int64:
    v = [x[0], x[0], x[0]]
    v[1:] = x[1:]  # raises
    return sum(v)


kernel row(x: N * int32) -> int64:
    m = [[x[0], x[0]], [x[0], x[0]]]
    m[0] = x[1:] + 1  # raises
    return sum(m[0])


kernel items(x: N * int32) -> N * int32:
    return [x[i] if x[i] > 0 else i for i in range(N)]


kernel edits(a: 2 * int32) -> int64:
    row = [j for j in range(3)]
    row[0] = row[1] + (a[0] != a[1])
    return row[0] + 1


# sliced(int32[1, 2, 3]) -> int64(6)
# sliced(int32[1, 2]) -> Shape: 2 and 1
# row(int32[1, 2, 3]) -> int64(7)
# row(int32[1, 2]) -> Shape: 2 and 1
# items(int32[0, 7, -1]) -> int32[0, 7, 2]
# edits(int32[1, 2]) -> int64(3)
