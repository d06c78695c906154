kernel f(x: N * int32, half: int64) -> N * int32:
    y = copy(x)
    for j in range(half):  # plan: lanes
        y[j], y[j + half] = y[j] + y[j + half], y[j] - y[j + half]
    for j in range(half):  # plan: no lanes
        y[j + 1], y[j + half] = y[j + 1] + y[j + half], y[j] - y[j + half]
    return y


# f(int32[1, 2, 3, 5], int64(2)) -> int32[4, 5, 3, 8]
