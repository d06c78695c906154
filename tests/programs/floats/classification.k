kernel f[T: float](x: ... * T) -> (... * bool, ... * bool, ... * bool):
    return isnan(x), isinf(x), isfinite(x)


# f(float32[0, 3e38, -inf, nan]) -> bool[False, False, False, True], bool[False, False, True, False], bool[True, True, False, False]
# f(float64[5e-324, 1e308, inf, nan]) -> bool[False, False, False, True], bool[False, False, True, False], bool[True, True, False, False]
