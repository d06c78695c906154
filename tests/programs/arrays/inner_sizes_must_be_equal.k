kernel f(a: ... * N * float32, b: ... * K * float32) -> ... * float32:
    return a @ b  # raises


# f(float32[1, 2], float32[3, 4]) -> float32(11)
# f(float32[1, 2], float32[3]) -> Shape
