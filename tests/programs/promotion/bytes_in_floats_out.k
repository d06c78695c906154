kernel f(r: ... * uint8, g: ... * uint8, dark: ... * bool) -> (... * float32, ... * uint8):
    y = float32(r) * 0.25 + float32(g) * 0.75
    return -y if dark else y, uint8(y)


# f(uint8[0, 255, 9], uint8[255, 255, 2], bool[True, False, True]) -> float32[-191.25, 255, -3.75], uint8[191, 255, 3]
