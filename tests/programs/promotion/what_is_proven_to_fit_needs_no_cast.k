kernel f(x: ... * int32, b: ... * uint8) -> (... * uint8, ... * uint8, ... * uint8, ... * int8, ... * int16):
    return where(x > 0, 255, 0), x & 255, clip(x, 0, 255), x % 100, b - where(x > 0, 10, 20)


# f(int32[-300, 7, 70000], uint8[1, 255, 0]) -> uint8[0, 255, 255], uint8[212, 7, 112], uint8[0, 7, 255], int8[0, 7, 0], int16[-19, 245, -10]
