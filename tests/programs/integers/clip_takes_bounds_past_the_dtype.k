kernel f(x: ... * int8) -> ... * int8:
    return clip(x, -5, 255)


# f(int8[-128, 0, 127]) -> int8[-5, 0, 127]
