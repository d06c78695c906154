kernel f(a: ... * int8, b: ... * int32) -> ... * int32:
    if a > 0:
        v = a
    else:
        v = b
    return v * 100

# f(int8[100, -1], int32[0, 7]) -> int32[10000, 700]
