kernel listed(x: 2 * N * int32) -> 2 * N * int32:
    rows = [x[0], x[1]]
    rows[0], rows[1] = rows[1], rows[0]
    return rows


# listed(int32[[1, 2], [3, 4]]) -> int32[[3, 4], [1, 2]]


kernel as_in_numpy(x: 2 * N * int32) -> 2 * N * int32:
    rows = copy(x)
    rows[0], rows[1] = rows[1], rows[0]
    return rows


# as_in_numpy(int32[[1, 2], [3, 4]]) -> int32[[3, 4], [3, 4]]
