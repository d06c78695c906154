kernel positive(x: ... * N * int32) -> ... * M * int32:
    return x[x > 0]
