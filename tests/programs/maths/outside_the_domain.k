# Arguments with no real result give NaN, and poles give infinities.


kernel f[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T, ... * T):
    return log1p(x), asin(x), acos(x), acosh(x), atanh(x)


# f(float32[-2, -inf, nan]) -> float32[nan, nan, nan], float32[nan, nan, nan], float32[nan, nan, nan], float32[nan, nan, nan], float32[nan, nan, nan]
# f(float64[-2, -inf, nan]) -> float64[nan, nan, nan], float64[nan, nan, nan], float64[nan, nan, nan], float64[nan, nan, nan], float64[nan, nan, nan]


kernel poles[T: float](x: ... * T) -> (... * T, ... * T):
    return gamma(x), lgamma(x)


# poles(float32[-3, -1e+30, -inf, inf, 200]) ~> float32[nan, nan, nan, inf, inf], float32[inf, inf, inf, inf, 857.93365]
# poles(float64[-3, -1e+30, -inf, inf, 200]) ~> float64[nan, nan, nan, inf, inf], float64[inf, inf, inf, inf, 857.9336698258575]
