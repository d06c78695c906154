kernel f(a: ... * float32, b: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return fmin(a, b), fmax(a, b), clip(a, -1, b)


# f(float32[1, nan, 1, nan, -5], float32[2, 1, nan, nan, -3]) -> float32[1, 1, 1, nan, -5], float32[2, 1, 1, nan, -3], float32[1, nan, nan, nan, -3]
