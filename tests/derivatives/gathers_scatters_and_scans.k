from _checks import check


def scattered(x, at):
    y = zeros(len(x), float64)
    add.at(y, at, x[: len(at)] ** 2)
    y[at[:2]] = x[:2] * y[0]
    return y * x


kernel f(x: N * float64, at: M * int64) -> bool:
    check(lambda x: x[at] ** 2 * x[at[0]], x)
    check(lambda x: scattered(x, at), x)
    check(lambda x: cumsum(x) * cumprod(x) + prod(x), x)
    check(lambda x: sort(x * x) * x[argsort(x)] + median(x), x)
    check(lambda x: sum(x[x > 0] ** 3) * var(x), x)
    check(lambda x: convolve(x, x[:3], "same") + interp(x, [-2.0, 0.0, 3.0], x[:3]), x)
    return True


# f(float64[0.3, -1.2, 0.8, 2.1, -0.4], int64[4, 0, 4, 1]) -> bool(True)
