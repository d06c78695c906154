kernel f(x: ... * float32) -> ... * float64:
    s = 0.0
    for i in range(3):
        s += x
    return s


# f(float32[0.1]) -> float64[0.30000001192092896]
