# An array that each iteration makes from the same elements of the last stays in one place, unless that is still needed.


kernel decayed(x: N * int32, steps: int64) -> N * int32:
    y = x + 1
    for _ in range(steps):  # plan: in place
        y = y * 2 - x
    return y


kernel shifted(x: N * int32, steps: int64) -> N * int32:
    y = x + 1
    for _ in range(steps):  # plan: no in place
        y = y + y[::-1]
    return y


kernel remembered(x: N * int32, steps: int64) -> N * int32:
    y = last = x + 1
    for _ in range(steps):  # plan: no in place
        last, y = y, y * 2
    return y - last


kernel coupled(x: N * int32, steps: int64) -> N * int32:
    y, v = x + 1, x * 2
    for _ in range(steps):
        y, v = y + v, v - y
    return y * 100 + v


# decayed(int32[1, 5], 3) -> int32[9, 13]
# decayed(int32[1, 5], 0) -> int32[2, 6]
# shifted(int32[0, 1, 4], 2) -> int32[12, 8, 12]
# remembered(int32[0, 2], 3) -> int32[4, 12]
# coupled(int32[1, 2], 2) -> int32[396, 794]
