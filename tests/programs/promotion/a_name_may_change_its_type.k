kernel f(a: ... * int32) -> ... * float64:
    a = a / 2
    a = a > 1
    return a


# f(int32[2, 3]) -> float64[0, 1]
