kernel f(a: ... * N * int32, b: ... * N * int32) -> ... * N * int32:
    return min(a, b, 4)


# f(int32[1, 9, 7], int32[2, 3, 8]) -> int32[1, 3, 4]
