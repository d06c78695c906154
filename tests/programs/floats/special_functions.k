kernel f(x: ... * float32) -> (... * float32, ... * float32, ... * float32, ... * float32):
    return erf(x), erfc(x), gamma(x), lgamma(x)


# f(float32[0.5, 4]) ~> float32[0.5204999, 1], float32[0.47950011, 1.5417259e-08], float32[1.7724539, 6], float32[0.5723649, 1.7917595]
