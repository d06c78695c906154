kernel f(x: N * int8, i: uint64, j: M * uint64) -> M * int8:
    return x[i] + x[j]  # raises


# f(int8[1, 2], uint64(1), uint64[0]) -> int8[3]
# f(int8[1, 2], uint64(18446744073709551615), uint64[0]) -> Index: index 18446744073709551615 is out of bounds for size 2
# f(int8[1, 2], uint64(0), uint64[1, 9223372036854775808]) -> Index: index 9223372036854775808 is out of bounds for size 2
