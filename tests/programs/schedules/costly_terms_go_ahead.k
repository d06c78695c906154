kernel f(x: N * float64) -> float64:
    total = 0.0
    for v in x:  # plan: terms ahead
        total += exp(v)
    return total


# f(float64[0, 0, 0]) -> float64(3)
