kernel f(x: ... * N * int32) -> ... * N * int32:
    y = copy(x)
    tail = y[1:]
    largest = max(tail)
    y[0] = largest
    return y


# f(int32[9, 2, 3]) -> int32[3, 2, 3]
