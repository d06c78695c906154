kernel f(x: ... * float32) -> ... * float32:
    y = sqrt(1 + (x * x)
    return y
