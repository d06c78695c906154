kernel f(x: ... * float32) -> (... * bool, ... * float32, ... * int8):
    return bool(x), float32(x > 0), int8(x > 0) - 1


# f(float32[0, -0.0, 0.5, nan]) -> bool[False, False, True, True], float32[0, 0, 1, 0], int8[-1, -1, 0, -1]
