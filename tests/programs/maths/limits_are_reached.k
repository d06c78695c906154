# erf and tanh are exactly 1 for large arguments, and no sine is above 1.


kernel f[T: float](x: ... * T) -> (... * T, ... * T):
    return erf(x), tanh(x)


# f(float32[20, -1e+30, inf, -inf]) -> float32[1, -1, 1, -1], float32[1, -1, 1, -1]
# f(float64[20, -1e+30, inf, -inf]) -> float64[1, -1, 1, -1], float64[1, -1, 1, -1]


kernel largest[T: float](step: ... * T) -> (... * T, ... * T):
    return max(sin(pi / 2 + step * i) for i in range(200)), max(cos(step * i) for i in range(200))


# largest(float32[1e-7, 7e-7, 1.3e-6]) -> float32[1, 1, 1], float32[1, 1, 1]
# largest(float64[1e-11, 3e-11, 7e-11]) -> float64[1, 1, 1], float64[1, 1, 1]
