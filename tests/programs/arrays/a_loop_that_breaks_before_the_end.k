kernel f(x: ... * N * int32) -> ... * int64:
    for i in range(1000):
        if x[i] == 0:  # raises
            return i
    return -1


# f(int32[[1, 2, 0], [0, 1, 1]]) -> int64[2, 0]
# f(int32[[1, 2, 0], [1, 1, 1]]) -> Index
