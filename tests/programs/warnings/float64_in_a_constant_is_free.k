def eighths(n):
    return n / 8


TABLE = rint(eighths(arange(4)) * 100 + zeros(4)).astype(int32)


kernel scaled(i: ... * int64) -> ... * int32:
    return TABLE[i]


# scaled(int64[1, 3]) -> int32[12, 38]
