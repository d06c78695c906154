kernel f(n: ... * int64, x: ... * float64) -> (... * bool, ... * bool, ... * bool):
    return int(n) == float(x), int(n) < float(x), n == x


# f(int64[9007199254740993, 9223372036854775807, -9007199254740993, 3, 3], float64[9007199254740992, 9223372036854775808, -9007199254740992, 3, nan]) -> bool[False, False, False, True, False], bool[False, True, True, False, False], bool[True, True, True, True, False]
