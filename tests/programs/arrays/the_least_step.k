kernel f(x: N * int64, step: int64) -> int64:
    return len(x[9223372036854775807:0:step])


# f(int64[1, 2, 3], int64(-9223372036854775808)) -> int64(1)
