kernel f(x: int64, small: int8, k: int64) -> (int64, bool, int64):
    p, q = [x, 100], [small, 100]
    return p[0] + p[k] * p[1], (q[k] > 3) & (q[0] < 50), sum(item > 3 for item in q)


# f(9, int8(9), 0) -> int64(909), bool(True), int64(2)
# f(9, int8(60), 1) -> int64(10009), bool(False), int64(2)
