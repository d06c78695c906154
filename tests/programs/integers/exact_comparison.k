kernel f(a: ... * int64, b: ... * uint64) -> (... * bool, ... * bool, ... * bool):
    return a < b, a == b, a >= b


# f(int64[-1, 9223372036854775807, 9007199254740993, 5], uint64[18446744073709551615, 9223372036854775808, 9007199254740992, 5]) -> bool[True, True, False, False], bool[False, False, False, True], bool[False, False, True, True]
