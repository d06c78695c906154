kernel f(x: N * int64, n: int64) -> (int64, int64):
    a = b = 0
    for i in reversed(range(1, n, 2)):
        a = a * 10 + i
    for i, v in enumerate(reversed(x)):
        b = b * 10 + i + v
    return a, b


# f(int64[1, 2, 4], int64(7)) -> int64(531), int64(433)
# f(int64[], int64(-3)) -> int64(0), int64(0)
