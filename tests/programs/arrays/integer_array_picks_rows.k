kernel f(m: R * C * int32, at: ... * N * int64) -> ... * N * C * int32:
    return m[at]


# f(int32[[1, 2], [3, 4]], int64[[1, 1, 0]]) -> int32[[[3, 4], [3, 4], [1, 2]]]
