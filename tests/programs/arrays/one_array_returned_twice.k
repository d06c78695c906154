kernel f(x: ... * N * int32) -> (... * N * int32, ... * N * int32):
    y = x + 1
    y[0] = 9
    return y, y


# f(int32[1, 2]) -> int32[9, 3], int32[9, 3]
