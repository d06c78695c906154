kernel f[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T):
    return finfo(T).eps * x, finfo(T).max, finfo(T).min, finfo(T).tiny


# f(float32[1]) -> float32[1.1920929e-07], float32[3.4028235e+38], float32[-3.4028235e+38], float32[1.1754944e-38]
# f(float64[1]) -> float64[2.220446049250313e-16], float64[1.7976931348623157e+308], float64[-1.7976931348623157e+308], float64[2.2250738585072014e-308]
