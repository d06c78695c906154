kernel f(x: ... * N * int32) -> ... * int32:
    y = copy(x)
    tail = y[1:] if x[0] else y[2:]
    y[1] = 0
    return tail[0]
