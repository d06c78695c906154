kernel f(a: ... * uint8) -> (... * bool, ... * bool, ... * bool, ... * bool, ... * bool):
    return a < 256, a > -1, a == 300, a != -256, a < 2**70


# f(uint8[0, 44, 255]) -> bool[True, True, True], bool[True, True, True], bool[False, False, False], bool[True, True, True], bool[True, True, True]
