kernel f(x: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return x + 16777216 - 16777216, x / 3, x * 0.1 * 10


# f(float32[1, 5, 9]) -> float32[0, 4, 8], float32[0.33333334, 1.6666666, 3], float32[1, 5, 9]
