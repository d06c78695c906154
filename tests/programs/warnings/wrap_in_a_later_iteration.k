kernel f(x: N * uint8) -> int64:
    n = 0
    for v in x:
        n = n + 1 if v else v  # warning: may wrap
    return n


# f(uint8[1, 0, 7, 7]) -> int64(2)
