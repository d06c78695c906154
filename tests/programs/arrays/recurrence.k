kernel f(x: ... * N * float64, alpha: ... * float64) -> ... * N * float64:
    y = empty(N, float64)
    level = 0.0
    for i in range(N):
        level = x[i] if i == 0 else alpha * x[i] + (1 - alpha) * level
        y[i] = level
    return y


# f(float64[8, 0, 4], float64[0.5, 0.25]) -> float64[[8, 4, 4], [8, 6, 5.5]]
