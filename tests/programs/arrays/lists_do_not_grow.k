kernel repeated(x: N * float64) -> N * float64:
    p = [x[0]]
    p *= N  # error: cannot grow
    return p


kernel extended(x: N * float64) -> int64:
    p = [x[0]]
    p += x  # error: no list by `+=`
    return len(p)


kernel doubled(x: N * float64) -> int64:
    p = [[v] for v in x]
    return len(p + p)  # error: lists of rows cannot be joined
