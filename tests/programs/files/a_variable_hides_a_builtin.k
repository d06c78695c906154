kernel f(min: ... * int32, int: ... * int32) -> ... * int32:
    sum = min + int
    return max(sum, 0)


# f(int32[1, -5], int32[2, 2]) -> int32[3, 0]
