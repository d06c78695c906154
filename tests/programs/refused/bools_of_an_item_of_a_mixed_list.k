kernel f(x: int8, k: int64) -> int64:
    item = [x, 100][k]
    return (item > 3) + (item > 2)  # error: the result depends on which
