kernel f(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return (a + b) >> 1  # warning: wrap


kernel widened(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return uint8((int32(a) + b) >> 1)


kernel meant(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return uint8(a + b) >> 1


# f(uint8[200], uint8[100]) -> uint8[22]
