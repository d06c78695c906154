kernel rows_first(a: M * K * float32, b: K * N * float32, c: inout M * N * float32):
    for i in range(M):
        c[i] *= 2
        for k in range(K):  # plan: tiles
            for j in range(N):
                c[i, j] += a[i, k] * b[k, j]


kernel cells_first(a: M * K * float32, b: K * N * float32) -> M * N * float32:
    c = empty((M, N), float32)
    for i in range(M):
        for j in range(N):
            c[i, j] = 0
            for k in range(K):  # plan: tiles
                c[i, j] += a[i, k] * b[k, j]
    return c


# rows_first(float32[[1, 2]], float32[[3, 4], [5, 6]], float32[[1, 2]]) -> float32[[15, 20]]
# cells_first(float32[[1, 2]], float32[[3, 4], [5, 6]]) -> float32[[13, 16]]
# rows_first agrees: M=7 K=70 N=19 seed=1  # CPU only: its inputs have infinities
