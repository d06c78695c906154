kernel f(x: ... * int64) -> (... * 3 * int64, ... * int64):
    return arange(7, 1, -2) + x, sum(arange(2, x))


# f(int64[0, 5]) -> int64[[7, 5, 3], [12, 10, 8]], int64[0, 9]
