kernel f(x: ... * int32, y: ... * int32) -> (... * bool, ... * bool):
    return 0 <= x < y <= 5, x != y != 3


# f(int32[0, -1, 2, 1, 3], int32[5, 3, 2, 6, 4]) -> bool[True, False, False, False, True], bool[True, False, False, True, True]
