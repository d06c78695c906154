kernel f(a: M * N * int32, b: N * M * int32) -> N * M * int32:
    return a.T + b  # plan: blocks


# f(int32[[1, 2, 3], [4, 5, 6]], int32[[0, 0], [0, 0], [1, 1]]) -> int32[[1, 4], [2, 5], [4, 7]]
# f agrees: M=70 N=67 seed=1
