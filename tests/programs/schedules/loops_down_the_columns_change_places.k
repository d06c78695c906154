kernel gain(x: M * N * float32, g: N * float32) -> M * N * float32:
    y = empty((M, N), float32)
    for j in range(N):  # plan: turned
        for i in range(M):
            y[i, j] = x[i, j] * g[j]
    return y


# gain(float32[[1, 2], [3, 4]], float32[10, 100]) -> float32[[10, 200], [30, 400]]
# gain agrees: M=9 N=70 seed=1
