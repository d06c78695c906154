kernel f(x: inout ... * N * int32) -> (... * N * int32, ... * int32):
    doubled = x * 2
    first = x[0]
    x[...] = 0
    return doubled, first


# f(int32[1, 2, 3]) -> int32[2, 4, 6], int32(1), int32[0, 0, 0]
