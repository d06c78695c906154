kernel total(x: ... * N * float32) -> float32:
    return sum(x)
