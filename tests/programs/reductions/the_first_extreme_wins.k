kernel f[T: uint8 | float32](x: ... * N * T) -> (... * int64, ... * int64):
    return argmin(x), argmax(x)


# f(uint8[[5, 5, 5, 1, 9, 5, 5, 5, 5, 1, 9, 5, 5, 5, 5, 5, 1, 9, 5]]) -> int64[3], int64[4]
# f(float32[[1, nan, 0, nan, 5], [inf, inf, inf, inf, inf], [2, 1, 1, 3, 3]]) -> int64[1, 0, 1], int64[1, 0, 3]
