def bump(v):
    v += 1
    return v


kernel f(x: ... * int32) -> (... * int32, ... * int32):
    return bump(x), x


# f(int32[1]) -> int32[2], int32[1]
