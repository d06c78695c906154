kernel f(a: ... * N * int32, b: ... * K * int32) -> ... * int64:
    return sum(a + b)  # raises


# f(int32[1, 2], int32[3, 4]) -> int64(10)
# f(int32[1, 2], int32[3]) -> Shape
