kernel f(x: ... * int64) -> (... * int8, ... * uint16, ... * int32, ... * uint64, ... * bool):
    return int8(x), uint16(x), int32(x), uint64(x), bool(x)


# f(int64[-1, 384, 4294967296, 0]) -> int8[-1, -128, 0, 0], uint16[65535, 384, 0, 0], int32[-1, 384, 0, 0], uint64[18446744073709551615, 384, 4294967296, 0], bool[True, True, True, False]
