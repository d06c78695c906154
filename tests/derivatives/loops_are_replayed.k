from _checks import check, squash


def grown(x):
    r = x
    while r < 50:
        r *= 1.5 + x
    return r


def first_past(x):
    total = 1.0
    for v in x:
        if v < -1:
            continue
        if v > 2:
            break
        total = total * squash(v) + v
    for v in x:
        if v > 0.5:
            return total * v
    return total


def smoothed(x, alpha):
    y = empty(len(x), float64)
    y[0] = x[0]
    for i in range(1, len(x)):
        y[i] = alpha * x[i] + (1 - alpha) * squash(y[i - 1])
    return y


def settled(x):
    u = copy(x)
    while max(abs(u)) > 0.11:
        u[1:] = 0.4 * (u[1:] + squash(u[:-1]))
        u[0] *= 0.5
    return u


def triangle(x):
    y = copy(x)
    for i in range(len(x)):
        for j in range(i):
            y[i] += 0.1 * y[i] * y[j]
    return y


kernel f(x: N * float64) -> bool:
    check(lambda x: [grown(abs(v)) for v in x], x)
    check(first_past, x)
    check(smoothed, x, x[0])
    check(settled, x)
    check(triangle, x)
    return True


# f(float64[0.3, -1.2, 0.8, 2.1, -0.4]) -> bool(True)
