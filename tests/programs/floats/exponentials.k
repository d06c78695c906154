kernel f[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T):
    return exp(x), exp2(x), expm1(x), cbrt(x)


# f(float32[0.001, -3, inf]) ~> float32[1.0010005, 0.049787067, inf], float32[1.0006934, 0.125, inf], float32[0.0010005003, -0.9502129, inf], float32[0.1, -1.4422497, inf]
# f(float64[1e-10, -inf]) ~> float64[1.0000000001, 0], float64[1.0000000000693148, 0], float64[1.00000000005e-10, -1], float64[0.0004641588833612779, -inf]
