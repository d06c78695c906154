kernel f(a: ... * int64, b: ... * uint64) -> ... * float64:
    return a + b


# f(int64[-1, 1], uint64[0, 9007199254740992]) -> float64[-1, 9007199254740992]
