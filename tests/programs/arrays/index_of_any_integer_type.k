kernel f[T: int8 | uint8 | uint64](x: N * float64, i: ... * T) -> ... * float64:
    return x[i]  # raises


# f(float64[1, 2], uint8[1, 0]) -> float64[2, 1]
# f(float64[1, 2], int8[-128]) -> Index
# f(float64[1, 2], uint64[18446744073709551615]) -> Index
