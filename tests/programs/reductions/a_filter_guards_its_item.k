kernel f(x: ... * N * int32, at: ... * K * int64) -> ... * int64:
    return sum(x[i] for i in at if 0 <= i < N)


# f(int32[1, 10], int64[1, -5, 1, 1000000000, 0]) -> int64(21)
