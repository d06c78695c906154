kernel f(x: ... * N * int32, k: ... * int32) -> ... * int64:
    return sum(x[k - 1 :])  # raises


# f(int32[1, 2, 3], int32[1, 2, 9]) -> int64[6, 5, 0]
# f(int32[1, 2, 3], int32[0]) -> Index
