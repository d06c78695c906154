kernel f(x: ... * uint8, y: ... * int8) -> (... * uint8, ... * uint8, ... * bool, ... * float32, ... * int8):
    wide = x + where(y > 0, 200, -300) * y
    return uint8(wide), clip(wide, 0, 255), wide > 25000, float32(wide), int8(wide // 7 >> 2)


# f(uint8[0, 255, 100, 9], int8[-128, 127, 0, 1]) -> uint8[0, 55, 100, 209], uint8[255, 255, 100, 209], bool[True, True, False, False], float32[38400.0, 25655.0, 100.0, 209.0], int8[91, -108, 3, 7]
