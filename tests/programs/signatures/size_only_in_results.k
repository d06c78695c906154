kernel f(x: ... * N * int32) -> ... * P * int32:
    return [x[i] if i < N else 0 for i in range(P)]


# f(int32[[1, 2]]) -> int32[[1, 2, 0, 0]]
# f(int32[[1, 2]]) -> int32[[1]]
