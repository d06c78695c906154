kernel f(x: ... * float32) -> ... * float32:
    for i in range(x):  # error: float32
        x += 1
    return x
