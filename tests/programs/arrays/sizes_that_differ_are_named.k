kernel f(x: N * int32, y: M * int32) -> int64:
    return sum(x[1:] * y)  # raises


# f(int32[1, 2, 3], int32[1, 2, 3]) -> Shape: 2 is `N - 1` of `x`, and 3 is `M` of `y`
