kernel f(x: ... * int32) -> ... * int32:
    while x > 0:
        pass
    return x


# f(int32[0, -3]) -> int32[0, -3]
