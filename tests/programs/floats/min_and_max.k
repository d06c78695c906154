kernel f[T: float](a: ... * T, b: ... * T) -> (... * T, ... * T):
    return min(a, b), maximum(a, b)


# f(float32[1, nan, 1, 0, -0.0], float32[2, 1, nan, -0.0, 0]) -> float32[1, nan, nan, -0.0, -0.0], float32[2, nan, nan, 0, 0]
# f(float64[1, nan, 1, 0, -0.0], float64[2, 1, nan, -0.0, 0]) -> float64[1, nan, nan, -0.0, -0.0], float64[2, nan, nan, 0, 0]
