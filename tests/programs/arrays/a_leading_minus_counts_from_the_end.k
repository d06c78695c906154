kernel f(x: ... * N * int32, k: ... * int32) -> (... * int32, ... * int32):
    return x[-1], x[-k]  # raises


# f(int32[1, 2, 3], int32[1, 3, 0]) -> int32[3, 3, 3], int32[3, 1, 1]
# f(int32[1, 2, 3], int32[4]) -> Index
# f(int32[], int32[0]) -> Index
