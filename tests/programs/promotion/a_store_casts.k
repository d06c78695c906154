kernel one_integer(x: int64) -> 1 * int8:
    y = zeros(1, int8)
    y[0] = x  # raises
    return y


kernel one_float(x: float32) -> 1 * int16:
    y = ones(1, int16)
    y[0] += x  # warning: loses its fraction
    return y


kernel unsigned(x: int64) -> 1 * uint8:
    y = zeros(1, uint8)
    y[0] = x  # warning: this int64 may wrap as it is stored as uint8
    return y


kernel whole(x: N * int64, y: inout N * int8, seen: inout N * bool):
    y[:] = x  # warning: may wrap
    y[x > 0] += x[x > 0]  # warning: may wrap
    seen[:] = x


# one_integer(-3) -> int8[-3]
# one_integer(300) -> Overflow: the integer 300 does not fit int8
# one_float(-3.5) -> int16[-2]
# unsigned(-3) -> uint8[253]
# whole(int64[300, 0], int8[0, 0], bool[False, True]) -> int8[88, 0], bool[True, False]
