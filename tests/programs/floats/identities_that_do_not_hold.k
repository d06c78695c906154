kernel f(x: ... * float32) -> (... * float32, ... * float32, ... * float32, ... * float32, ... * float32, ... * bool):
    return x + 0, x * 0, x - x, 0 - x, x / x, x == x


# f(float32[-0.0, 0, inf, nan, -2]) -> float32[0, 0, inf, nan, -2], float32[-0.0, 0, nan, nan, -0.0], float32[0, 0, nan, nan, 0], float32[0, 0, -inf, nan, 2], float32[nan, nan, nan, nan, 1], bool[True, True, True, False, True]
