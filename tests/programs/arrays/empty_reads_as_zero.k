kernel f(at: ... * int32) -> ... * 4 * int32:
    y = empty(4, int32)
    y[at] = 9  # raises
    return y


# f(int32[0, 3]) -> int32[[9, 0, 0, 0], [0, 0, 0, 9]]
# f(int32[4]) -> Index
