kernel f(x: N * int32, i: ... * int64) -> ... * int32:
    return x[i]  # raises


# f(int32[10, 20, 30], int64[2, 0, 1]) -> int32[30, 10, 20]
# f(int32[10, 20, 30], int64[0, 77]) -> Index: 77
# f(int32[10, 20, 30], int64[3]) -> Index
# f(int32[10, 20, 30], int64[-1]) -> Index
# f(int32[10, 20, 30], int64[4294967296]) -> Index
