kernel f(x: ... * N * float32, w: K * float32) -> ... * (N - K + 1) * float32:
    return [sum(x[i : i + K] * w) for i in range(N - K + 1)]


# f(float32[[1, 2, 3, 4], [0, 1, 0, 0]], float32[1, 10]) -> float32[[21, 32, 43], [10, 1, 0]]
# f(float32[1], float32[1, 10]) -> float32[]
# f(float32[1], float32[1, 10, 100]) -> Shape
