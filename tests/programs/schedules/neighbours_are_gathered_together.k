kernel f[T: float](line: M * T, at: N * int32) -> N * T:
    return [line[k + 1] - line[k] if k % 3 else T(0) for k in at]  # raises


# f(float32[1, 2, 4, 8], int32[1, 2, 99, 1, -3, 2, 2, 0, 1]) -> float32[2, 4, 0, 2, 0, 4, 4, 0, 2]
# f(float64[1, 2, 4], int32[1, 1, 1, 1, 1, 2, 1, 1, 1]) -> Index: 3
# f(float32[1, 2, 4], int32[1, 1, 1, 2147483647, 1, 1, 1, 1, 1]) -> Index: -2147483648
