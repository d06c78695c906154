kernel f(x: ... * N * int32) -> (... * int64, ... * int64, ... * float64):
    return sum(v * v for v in x if v > 0 if v != 3), sum(1 for v in x if v < 0), mean(v for v in x if v > 0)


# f(int32[[1, -2, 3, 8], [2, 2, 2, 2]]) -> int64[65, 16], int64[1, 0], float64[4, 2]
