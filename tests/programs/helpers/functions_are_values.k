def twice(f, x):
    return f(f(x))


def double(x):
    return 2 * x


def adder(n):
    return lambda v: v + n


kernel f(x: N * int64, k: int64) -> (N * int64, N * int64, N * int64, N * int64):
    def shifted(v, by=1):
        return v + x[0] * by

    nested = twice(lambda v: twice(double, v) + k, x)
    return twice(negative, x), twice(adder(k), x), nested, [twice(shifted, v) for v in x]


# f(int64[1, 2], int64(10)) -> int64[1, 2], int64[21, 22], int64[66, 82], int64[3, 4]


kernel chosen(x: int64) -> int64:
    for i in range(x):
        if i * i > x:
            f = adder(i)
            break
    return x


kernel returned(x: int64) -> int64:
    def pick(n):
        if n > 0:
            return adder(n)
        return adder(100)

    return pick(x)(1)


# returned(int64(5)) -> int64(6)
# returned(int64(-5)) -> int64(101)
