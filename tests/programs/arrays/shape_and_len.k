kernel f(m: ... * R * C * int8) -> (... * int64, ... * int64, ... * int64, ... * int64, ... * int64):
    rows, columns = m.shape
    return rows, columns, m.T.shape[0], len(m), len(m[0, 1:])


# f(int8[[1, 2, 3], [4, 5, 6]]) -> int64(2), int64(3), int64(3), int64(2), int64(2)
