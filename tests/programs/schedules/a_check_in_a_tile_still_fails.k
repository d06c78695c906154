kernel f(a: M * K * int32, rows: K * int64, b: R * N * int32) -> M * N * int64:
    return [[sum(a[i, k] * b[rows[k], j] for k in range(K)) for j in range(N)] for i in range(M)]  # raises


# f(int32[[1, 2], [3, 4]], int64[1, 0], int32[[1, 2], [3, 4]]) -> int64[[5, 8], [13, 20]]
# f(int32[[1, 2], [3, 4]], int64[1, 2], int32[[1, 2], [3, 4]]) -> Index
