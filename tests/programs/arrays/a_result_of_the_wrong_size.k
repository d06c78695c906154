kernel f(a: ... * N * int32, b: ... * K * int32) -> ... * N * int32:
    return b  # raises


# f(int32[1, 2], int32[3, 4]) -> int32[3, 4]
# f(int32[1, 2], int32[3, 4, 5]) -> Shape
