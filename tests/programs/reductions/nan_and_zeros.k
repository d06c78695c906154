kernel f(x: ... * N * float32) -> (... * float32, ... * float32):
    return min(x), max(x)


# f(float32[[1, 2, 3, 4, nan], [0, -0.0, 0, 0, -0.0]]) -> float32[nan, -0.0], float32[nan, 0]
