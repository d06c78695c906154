kernel f(m: R * C * int32) -> C * R * int32:
    return m.T


# f(int32[[1, 2, 3], [4, 5, 6]]) -> int32[[1, 4], [2, 5], [3, 6]]
# f(int32[1, 2]) -> Shape
