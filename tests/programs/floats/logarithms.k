kernel f[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T):
    return log(x), log2(x), log10(x), log1p(x)


# f(float32[0.001, 0, -2]) ~> float32[-6.9077554, -inf, nan], float32[-9.965784, -inf, nan], float32[-3.0000002, -inf, nan], float32[0.0009995004, 0, nan]
# f(float64[1000, inf]) ~> float64[6.907755278982137, inf], float64[9.965784284662087, inf], float64[3, inf], float64[6.90875477931522, inf]
