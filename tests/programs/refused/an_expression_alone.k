kernel f(x: ... * int32) -> ... * int32:
    x + 1  # error
    return x
