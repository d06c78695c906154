kernel f(a: ... * float64, b: ... * float64) -> ... * float64:
    return a**b


# f(float64[nan, 1, -1, -8, -2, -0.0, -inf, 2], float64[0, nan, inf, 0.5, 3, -1, 0.5, 0.5]) ~> float64[1, 1, 1, nan, -8, -inf, inf, 1.4142135623730951]
