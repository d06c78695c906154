kernel f(x: ... * N * float32) -> (... * N * float32, ... * N * bool):
    return where(x > 0, x, 0.5 * x), (x > -2) & ~(x > 2)


# f(float32[-4, -1, 1, 3, nan]) -> float32[-2, -0.5, 1, 3, nan], bool[False, True, True, False, False]
