kernel f(a: ... * uint8) -> (... * uint8, ... * uint8):
    return a + 200, 3 - a


# f(uint8[100, 4]) -> uint8[44, 204], uint8[159, 255]
