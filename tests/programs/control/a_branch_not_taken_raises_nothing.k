kernel f(table: N * int32, i: ... * int64) -> (... * int32, ... * bool, ... * bool, ... * int64):
    value = table[i] if 0 <= i < N else -1
    power = 0
    if i >= 0:
        assert i != -1
        power = 2**i
    return value, i >= 0 and i < N and table[i] > 5, i < 0 or i >= N or table[i] > 5, power


# f(int32[4, 9], int64[-1, 0, 1, 2, -1000000000]) -> int32[-1, 4, 9, -1, -1], bool[False, False, True, False, False], bool[True, False, True, True, True], int64[0, 1, 2, 4, 0]
