kernel f[T: float](a: ... * T, b: ... * T) -> (... * T, ... * T, ... * T):
    return a - b, a * b, a / b


# f(float32[0.1, 1, 0, inf, -0.0], float32[3, 0, 0, inf, 5]) -> float32[-2.9, 1, 0, nan, -5], float32[0.3, 0, 0, inf, -0.0], float32[0.033333335, inf, nan, nan, -0.0]
# f(float64[0.1, 1, 0, 1e308, 5e-324], float64[3, -0.0, 0, 10, 2]) -> float64[-2.9, 1, 0, 1e+308, -2], float64[0.30000000000000004, -0.0, 0, inf, 1e-323], float64[0.03333333333333333, -inf, nan, 1e+307, 0]
