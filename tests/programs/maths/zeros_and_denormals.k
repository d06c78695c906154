# A function whose slope at 0 is 1 returns a tiny argument as it is.


kernel f[T: float](x: ... * T) -> ... * 10 * T:
    return [sin(x), tan(x), asin(x), atan(x), sinh(x), tanh(x), asinh(x), atanh(x), expm1(x), log1p(x)]


# f(float32(0)) -> float32[0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
# f(float32(-0.0)) -> float32[-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0]
# f(float32(1e-45)) -> float32[1e-45, 1e-45, 1e-45, 1e-45, 1e-45, 1e-45, 1e-45, 1e-45, 1e-45, 1e-45]
# f(float32(-1e-45)) -> float32[-1e-45, -1e-45, -1e-45, -1e-45, -1e-45, -1e-45, -1e-45, -1e-45, -1e-45, -1e-45]
# f(float64(0)) -> float64[0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
# f(float64(-0.0)) -> float64[-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0]
# f(float64(5e-324)) -> float64[5e-324, 5e-324, 5e-324, 5e-324, 5e-324, 5e-324, 5e-324, 5e-324, 5e-324, 5e-324]
# f(float64(-5e-324)) -> float64[-5e-324, -5e-324, -5e-324, -5e-324, -5e-324, -5e-324, -5e-324, -5e-324, -5e-324, -5e-324]


kernel g[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T, ... * T):
    return erf(x), cbrt(x), gamma(x), lgamma(x), log(x)


# g(float32[0, -0.0]) -> float32[0, -0.0], float32[0, -0.0], float32[inf, -inf], float32[inf, inf], float32[-inf, -inf]
# g(float64[0, -0.0]) -> float64[0, -0.0], float64[0, -0.0], float64[inf, -inf], float64[inf, inf], float64[-inf, -inf]
