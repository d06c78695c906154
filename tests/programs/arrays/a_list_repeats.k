kernel f(n: int64) -> (4 * float64, int64, int64):
    totals = [0.0] * 4
    totals[1] += 2.5
    pattern = n * [1, 20]
    return totals, len(pattern), sum(pattern)


# f(int64(3)) -> float64[0, 2.5, 0, 0], int64(6), int64(63)
# f(int64(-1)) -> float64[0, 2.5, 0, 0], int64(0), int64(0)
