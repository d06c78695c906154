kernel f(x: ... * N * int32) -> (... * N * int32, ... * N * int32):
    y = copy(x)
    z = copy(y)
    y[::2] = -1
    return y, z


# f(int32[1, 2, 3]) -> int32[-1, 2, -1], int32[1, 2, 3]
