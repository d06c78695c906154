kernel f[T: float](x: ... * T) -> ... * T:
    return sqrt(x)


# f(float32[2, -0.0, -1, inf]) -> float32[1.4142135, -0.0, nan, inf]
# f(float32[1e-40]) -> float32[9.999973e-21]  # CPU only: a denormal
# f(float64[2, -0.0, -1, inf]) -> float64[1.4142135623730951, -0.0, nan, inf]
