kernel f(x: ... * N * int32) -> ... * N * int32:
    return [x[i - 1] for i in range(N)]  # raises


# f(int32[[1, 2, 3]]) -> Index
