kernel f(x: N * float32) -> float32:
    s, i = 0.0, 0
    while i < N:
        s += x[i]  # warning: one by one
        i += 1
    return s


kernel wraps(x: ... * float32) -> ... * float32:
    while x >= 6:
        x -= 6
    return x
