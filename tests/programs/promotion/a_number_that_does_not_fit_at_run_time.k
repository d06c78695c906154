kernel f(a: ... * uint8, n: ... * int32) -> ... * uint8:
    return a + int(n)  # raises


# f(uint8[1, 1], int32[0, 255]) -> uint8[1, 0]
# f(uint8[1, 1], int32[0, 256]) -> Overflow
# f(uint8[1], int32[-1]) -> Overflow
