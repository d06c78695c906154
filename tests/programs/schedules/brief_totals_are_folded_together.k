kernel f[T: int32 | float32 | float64](x: N * 32 * T) -> N * T:
    return [T(sum(row)) for row in x]  # plan: in step


# f agrees: N=11 seed=1
