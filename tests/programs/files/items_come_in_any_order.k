kernel f(x: ... * int32) -> ... * int32:
    return scale(x)


def scale(v):
    return v * DOUBLE


DOUBLE = 2 * BASE
BASE = 5

# f(int32[3]) -> int32[30]
