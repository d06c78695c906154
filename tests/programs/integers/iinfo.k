kernel f[T: int8 | uint16 | int64](a: ... * T) -> (... * T, ... * T, ... * int64):
    return iinfo(T).min, iinfo(a.dtype).max - a, iinfo(T).bits


# f(int8[1]) -> int8[-128], int8[126], int64[8]
# f(uint16[1]) -> uint16[0], uint16[65534], int64[16]
# f(int64[1]) -> int64[-9223372036854775808], int64[9223372036854775806], int64[64]
