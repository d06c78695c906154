TABLE = [1, 2]


kernel f(x: ... * int64) -> ... * int64:
    TABLE[0] = x  # error
    return x
