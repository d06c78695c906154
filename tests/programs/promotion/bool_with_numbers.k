kernel f(a: ... * bool, x: ... * float32) -> (... * int64, ... * float32, ... * float64):
    return a + 1, a * x, a * 0.1


# f(bool[True, False], float32[0.1, 0.1]) -> int64[2, 1], float32[0.1, 0], float64[0.1, 0]
