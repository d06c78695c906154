kernel f(n: ... * int64) -> ... * int64:
    for i in range(n):
        n += i
        i = 100
    return n


# f(int64[0, 3, 5]) -> int64[0, 6, 15]
