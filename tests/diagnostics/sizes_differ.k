kernel f(a: ... * 3 * float32, b: ... * 4 * float32) -> ... * float32:
    return sum(a * b)
