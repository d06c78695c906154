kernel f(x: ... * float64) -> (... * int64, ... * uint64):
    return int64(x), uint64(x)


# f(float64[-2.5, 1e19, nan]) -> int64[-2, 9223372036854775807, 0], uint64[0, 10000000000000000000, 0]
