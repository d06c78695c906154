kernel f[T: float](x: ... * T) -> ... * T:
    return sqrt(x)

# f(float32[2, -0.0, -1, inf, 1e-40]) -> float32[1.4142135, -0.0, nan, inf, 9.999973e-21]
# f(float64[2, -0.0, -1, inf]) -> float64[1.4142135623730951, -0.0, nan, inf]
