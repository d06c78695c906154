kernel f(table: N * int32, i: ... * int64) -> ... * bool:
    return 0 <= i < N < table[i]


# f(int32[1, 9], int64[-1, 0, 1, 2]) -> bool[False, False, True, False]
