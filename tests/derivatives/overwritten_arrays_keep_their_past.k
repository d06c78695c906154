from _checks import check, squash


def squared_in_place(x):
    y = copy(x)
    z = y * y
    y *= y
    y[1] = y[0] * y[2]
    y[::-1] = y * z
    return y


def swapped(x, steps):
    a, b = copy(x), squash(x)
    for _ in range(steps):
        b[1:-1] = squash(a[2:] * a[:-2]) + b[1:-1]
        a, b = b, a
    return a * b


def rebound(x, steps):
    u = x
    for step in range(steps):
        u = squash(u * sum(u)) if step % 2 == 0 else roll(u, 1) * x
    return u


def shrinking(x):
    u = x
    while len(u) > 1:
        u = u[1:] * squash(u[:-1])
    return u


def from_zero(x):
    total = 0
    for v in x:
        total = total + v * x
    return total * x


kernel f(x: N * float64, steps: int64) -> bool:
    check(squared_in_place, x)
    check(lambda x: swapped(x, steps), x)
    check(lambda x: rebound(x, steps), x)
    check(lambda x: from_zero(x)[:], x)
    check(shrinking, x)
    return True


# f(float64[0.3, -1.2, 0.8, 2.1, -0.4], 3) -> bool(True)
