kernel f(m: R * C * int32, i: ... * int32, j: ... * int32) -> ... * int32:
    return m[i, j] + m[i][j]  # raises


# f(int32[[1, 2], [3, 4]], int32[0, 1], int32[1, 0]) -> int32[4, 6]
# f(int32[[1, 2], [3, 4]], int32[0], int32[2]) -> Index
