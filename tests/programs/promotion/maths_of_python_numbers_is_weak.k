kernel f(x: ... * float32) -> (... * bool, ... * bool):
    return x * sqrt(2) == x * float32(1.4142135623730951), x * where(x > 0, 0.1, 0.2) == x * float32(0.1)


# f(float32[3]) -> bool[True], bool[True]
