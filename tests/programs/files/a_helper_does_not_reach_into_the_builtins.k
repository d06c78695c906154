def abs(v):
    return 0


def sqrt(v):
    return 0


kernel f(x: ... * float64) -> ... * float64:
    return hypot(x, 4) + abs(x) + sqrt(x)


# f(float64[-3]) ~> float64[5]
