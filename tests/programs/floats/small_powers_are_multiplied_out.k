kernel f(x: ... * float32) -> (... * bool, ... * bool, ... * float32, ... * float32):
    return x**2 == x * x, x**3 == x * x * x, x**0, floor(x) ** 8


# f(float32[1.1, -2.7, nan]) -> bool[True, True, False], bool[True, True, False], float32[1, 1, 1], float32[1, 6561, nan]
