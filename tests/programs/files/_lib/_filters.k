from .._values import BASE


def lift(x):
    return x + BASE


kernel halve(x: ... * int32) -> ... * int32:
    return x // 2
