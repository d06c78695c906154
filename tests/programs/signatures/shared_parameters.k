kernel f(x: ... * float32, c: K * float32, bias: float32) -> ... * float32:
    y = bias
    for v in c:
        y = y * x + v
    return y


# f(float32[0, 1, 2], float32[1, 2, 3], 0.5) -> float32[3, 6.5, 15]
# f(float32[0], float32[[1]], 0.5) -> Shape
# f(float32[0], float32[1], float32[1, 2]) -> Shape
