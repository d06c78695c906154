kernel f(n: ... * int32) -> ... * int64:
    i = -1
    for i in range(n):
        pass
    return i


# f(int32[0, 1, 4]) -> int64[-1, 0, 3]
