kernel f(x: ... * uint8) -> ... * uint8:
    return x + 256  # error: 256


kernel g(x: ... * uint32) -> ... * uint32:
    return x * -1  # error: uint32


kernel h(x: ... * int8) -> ... * int8:
    return 128  # error: 128
