kernel f[T: float](a: ... * T, c: ... * T) -> ... * T:
    return fma(a, a, c)


# f(float32[4097, inf, 0], float32[-16785408, -inf, -0.0]) -> float32[1, nan, 0]
# f(float64[134217729, 2], float64[-18014398777917440, 1]) -> float64[1, 5]
