from _common import checked, LIMIT

STEP = 1000


kernel f(x: ... * int32) -> ... * int32:
    return checked(x) + LIMIT + STEP


# f(int32[3]) -> int32[1016]
# f(int32[10]) -> Assertion: too large
