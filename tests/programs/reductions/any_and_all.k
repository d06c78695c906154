kernel f(m: ... * R * C * int32) -> (... * R * bool, ... * C * bool, ... * bool):
    return any(m, axis=1), all(m > 0, axis=0), all(v >= 0 for v in m[0])


# f(int32[[0, 0], [3, 0], [1, 2]]) -> bool[False, True, True], bool[False, False], bool(True)
