kernel f(x: ... * int32) -> ... * int32:
    if x > 0:
        y = x
    return y
