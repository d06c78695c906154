from _checks import check


def diffused(u, rate, steps):
    u = copy(u)
    for _ in range(steps):
        u[1:-1] += rate * (u[2:] - 2 * u[1:-1] + u[:-2]) * u[1:-1]
    return u


def damped(x, steps):
    y = x
    for _ in range(steps):
        y = 0.9999 * y + 0.0001 * x * y * y
    return y


kernel f(n: int64, steps: int64, rate: float64) -> bool:
    check(lambda u, rate: diffused(u, rate, steps), float64(arange(n) % 7) / 7, rate)
    check(lambda x: damped(x, 300 * steps), 0.4)
    return True


kernel curved(n: int64, steps: int64, rate: float64) -> bool:
    check(grad(lambda rate: sum(diffused(float64(arange(n) % 7) / 7, rate, steps) ** 2)), rate)
    return True


# f(150, 16, 0.01) -> bool(True)
# f(2, 0, 0.01) -> bool(True)
# curved(150, 15, 0.01) -> bool(True)
