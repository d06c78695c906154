kernel f(x: ... * int32) -> ... * int32:  # error: return
    if x > 0:
        return x
