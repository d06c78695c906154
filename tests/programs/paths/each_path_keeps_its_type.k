kernel narrow_or_wide(a: ... * int8, b: ... * int32) -> ... * int32:
    v = a if a > 0 else b
    return v << 4  # warning: may wrap


kernel python_or_narrow(x: ... * int8) -> ... * int64:
    if x > 100:
        k = x
    else:
        k = 100
    return k * 100  # warning: may wrap


kernel either_sign(x: ... * int64, y: ... * uint64) -> ... * int32:
    return (x if x > 0 else y) % 10


def double(v):
    return v * 2  # warning: may wrap


kernel through_a_helper(x: ... * uint8) -> ... * int64:
    return int(uint16(double(x or 200)))


# narrow_or_wide(int8[100, -1], int32[0, 700]) -> int32[64, 11200]
# python_or_narrow(int8[3]) -> int64[10000]
# either_sign(int64[9007199254740993, 0], uint64[1, 18446744073709551615]) -> int32[3, 5]
# through_a_helper(uint8[0, 100]) -> int64[400, 200]
