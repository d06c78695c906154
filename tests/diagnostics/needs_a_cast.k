kernel f(x: ... * float32) -> ... * int32:
    return x * 2
