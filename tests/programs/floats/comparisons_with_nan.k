kernel f(a: ... * float64, b: ... * float64) -> (... * bool, ... * bool, ... * bool, ... * bool):
    return a < b, not a >= b, a != b, a == b


# f(float64[1, nan, 0], float64[2, 1, -0.0]) -> bool[True, False, False], bool[True, True, False], bool[True, True, False], bool[False, False, True]
