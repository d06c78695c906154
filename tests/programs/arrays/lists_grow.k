kernel peaks(x: N * int32) -> M * int64:
    found = []
    for i in range(1, N - 1):
        if x[i - 1] < x[i] > x[i + 1]:
            found.append(i)
    return array(found)


kernel runs(x: N * int32) -> (M * int32, M * int64):
    values, counts = [], []
    for v in x:
        if values and values[-1] == v:
            counts[-1] += 1
        else:
            values.append(v)
            counts.append(1)
    return array(values), array(counts)


kernel widened(n: int64) -> float64:
    halves = [1]
    for i in range(n):
        halves.append(0.5**i)
    return sum(array(halves))


kernel queued(n: int64) -> int64:
    """Goes through the binary tree of the numbers below n, breadth first."""
    queue, total = [(1, 0)], 0
    while queue:
        node, depth = queue.pop(0)
        total += depth
        for child in (2 * node, 2 * node + 1):
            if child < n:
                queue.append((child, depth + 1))
    return total


kernel rising(points: N * 2 * int32) -> M * 2 * int32:
    kept = []
    for p in points:
        while len(kept) > 0 and kept[-1][1] >= p[1]:
            kept.pop()
        kept.append(p)
    return array(kept)


kernel table(n: int64) -> int64:
    rows = []
    for i in range(n):
        row = []
        for j in range(12):
            row.append(i * j)
        rows.append(row)
    return sum(array(rows))


kernel drained(n: int64) -> int64:
    stack = [7]
    for _ in range(n):
        stack.pop()  # raises
    return len(stack)


# peaks(int32[0, 2, 1, 3, 3, 4, 0]) -> int64[1, 5]
# peaks(int32[1, 2]) -> int64[]
# runs(int32[5, 5, 1, 2, 3, 4, 5, 6, 7, 8, 8]) -> int32[5, 1, 2, 3, 4, 5, 6, 7, 8], int64[2, 1, 1, 1, 1, 1, 1, 1, 2]
# widened(3) -> float64(2.75)
# queued(64) -> int64(258)
# rising(int32[[0, 3], [1, 1], [2, 5], [3, 2]]) -> int32[[1, 1], [3, 2]]
# table(20) -> int64(12540)
# drained(1) -> int64(0)
# drained(2) -> Index: empty list
