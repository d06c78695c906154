kernel f(x: ... * float64) -> (... * float64, ... * float64):
    return 1 / float(x), sqrt(float(x) - 1)


# f(float64[0, 2]) -> float64[inf, 0.5], float64[nan, 1]
