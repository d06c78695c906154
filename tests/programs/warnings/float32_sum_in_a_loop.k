kernel f(x: ... * N * float32) -> ... * float32:
    s = 0.0
    for i in range(N):
        s += x[i]  # warning: sum
    return s


kernel wide(x: ... * N * float32) -> ... * float32:
    s = float64(0)
    for i in range(N):
        s += x[i]
    return s


# f(float32[16777216, 1, 1]) -> float32(16777216)
