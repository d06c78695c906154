kernel levels(x: ... * float32) -> ... * int32:
    y = __builtins__.max(0, __builtins__.min(x, 1.0))
    return (y >= 0.25) + (y >= 0.5) + (y >= 0.75)


kernel exact(x: ... * float32, t: ... * int32) -> ... * int32:
    y = x if x > 0 else 4097
    return int(y * y % 2 + int(t))


kernel wraps(x: N * uint8, c: bool) -> N * float32:
    return x * (2 if c else float32(0.5))  # warning: may wrap


kernel real(x: ... * float32) -> ... * bool:
    return isnan(sqrt(x if x < 0 else 1j))


# levels(float32[1.5, 0.6, -1]) -> int32[3, 1, 0]
# exact(float32[-1, 3], int32[1700000001, 1]) -> int32[1700000002, 2]
# wraps(uint8[200], bool(True)) -> float32[144.0]
# wraps(uint8[200], bool(False)) -> float32[100.0]
# real(float32[-4, 4]) -> bool[True, False]
