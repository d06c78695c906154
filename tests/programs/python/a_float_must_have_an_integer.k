kernel f(x: ... * float32) -> (... * int64, ... * int64):
    return int(x), __math__.floor(x)  # raises


kernel cast(n: ... * int16) -> ... * uint8:
    return uint8(int(n) * 0.5)  # raises


# f(float32[-2.5, 3.75, 1e18]) -> int64[-2, 3, 999999984306749440], int64[-3, 3, 999999984306749440]
# f(float32[nan]) -> Overflow: NaN
# f(float32[1e20]) -> Overflow
# f(float32[-inf]) -> Overflow
# cast(int16[-1, 511]) -> uint8[0, 255]
# cast(int16[512]) -> Overflow: uint8
# cast(int16[-2]) -> Overflow: uint8
