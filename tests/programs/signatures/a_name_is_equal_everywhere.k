kernel f(a: ... * N * int32, b: ... * N * int32) -> ... * int64:
    return N


# f(int32[[1, 2]], int32[3, 4]) -> int64[2]
# f(int32[1, 2], int32[3]) -> Shape
