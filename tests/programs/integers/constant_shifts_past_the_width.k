kernel f(a: ... * int8, b: ... * uint32) -> (... * int8, ... * int8, ... * int8, ... * uint32, ... * uint32):
    return a << 8, a >> 8, a >> 3, b << 32, b >> 40


# f(int8[-100, 100], uint32[4294967295, 1]) -> int8[0, 0], int8[-1, 0], int8[-13, 12], uint32[0, 0], uint32[0, 0]
