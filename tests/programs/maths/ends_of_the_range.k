# Nothing overflows or underflows before the result does.


kernel f[T: float](x: ... * T) -> ... * T:
    return exp(x)


# f(float32[88.72283, 88.7229, -103.2, -104, -inf]) ~> float32[3.4027985e+38, inf, 1e-45, 0, 0]
# f(float64[709.78, 709.79, -744.5, -745.2, -inf]) ~> float64[1.7928227943945155e+308, inf, 5e-324, 0, 0]


kernel g[T: float](x: ... * T) -> (... * T, ... * T):
    return sinh(x), cosh(x)


# g(float32[89.4, -89.5]) ~> float32[3.3488627e+38, -inf], float32[3.3488627e+38, inf]
# g(float64[710.4, -710.5]) ~> float64[1.6663642832806496e+308, -inf], float64[1.6663642832806496e+308, inf]


kernel h[T: float](x: ... * T) -> (... * T, ... * T, ... * T):
    return log(x), cbrt(x), asinh(x)


# h(float32[1e-45]) ~> float32[-103.27893], float32[1.1190347e-15], float32[1e-45]  # CPU only: a denormal
# h(float32[3.4028235e+38]) ~> float32[88.72284], float32[6.9814636e+12], float32[89.415985]
# h(float64[5e-324]) ~> float64[-744.4400719213812], float64[1.7031839360032603e-108], float64[5e-324]  # CPU only: a denormal
# h(float64[1.7976931348623157e+308]) ~> float64[709.782712893384], float64[5.643803094122362e+102], float64[710.475860073944]


kernel size[T: float](x: ... * T, y: ... * T) -> ... * T:
    return hypot(x, y)


# size(float32[1.7014117e+38, 4e-45], float32[1.7014117e+38, 6e-45]) ~> float32[2.4061594e+38, 7e-45]
# size(float32[inf, nan], float32[nan, -inf]) ~> float32[inf, inf]
# size(float32[0], float32[-0.0]) ~> float32[0]
# size(float64[8.988465674311579e+307, 1.5e-323], float64[8.988465674311579e+307, 2e-323]) ~> float64[1.2711610061536462e+308, 2.5e-323]
# size(float64[inf, nan], float64[nan, -inf]) ~> float64[inf, inf]
# size(float64[0], float64[-0.0]) ~> float64[0]
