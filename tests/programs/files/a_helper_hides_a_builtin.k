def abs(v):
    return v + 100


kernel f(x: ... * int32) -> ... * int32:
    return abs(x)


# f(int32[-1]) -> int32[99]
