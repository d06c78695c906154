kernel f(x: ... * N * float32) -> ... * float32:
    s = float32(0)
    for at, weight in [(0, 2), (1, 10)]:
        s += x[at] * weight
    return s


# f(float32[[1, 2], [3, 4]]) -> float32[22, 46]
