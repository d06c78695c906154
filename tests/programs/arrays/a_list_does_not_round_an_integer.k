kernel f(x: float32, t: int64) -> 2 * float64:
    return [x, int(t)]


# f(float32(2), 1700000001) -> float64[2, 1700000001]
