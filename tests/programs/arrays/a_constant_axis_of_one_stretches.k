kernel f(a: ... * 1 * int32, b: ... * N * int32) -> ... * N * int32:
    return a + b


# f(int32[5], int32[1, 2, 3]) -> int32[6, 7, 8]
