kernel f(x: ... * N * int32) -> ... * int32:
    if x > 0:  # error: any
        return 1
    return 0
