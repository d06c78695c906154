kernel f(a: ... * N * int32, b: ... * K * int32) -> ... * int64:
    return sum(u * v for u, v in zip(a, b))


# f(int32[1, 2, 3], int32[10, 100]) -> int64(210)
