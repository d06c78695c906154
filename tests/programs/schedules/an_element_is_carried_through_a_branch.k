kernel f(x: N * K * float32, limit: float32) -> N * 2 * float32:
    out = zeros((N, 2), float32)
    for i in range(N):  # plan: lanes
        for k in range(K):
            if x[i, k] < limit:
                out[i, 0] += x[i, k]
                out[i, 1] = out[i, 1] * 2 + out[i, 0]
    return out


# f(float32[[1, 9, 2], [9, 9, 9]], float32(5)) -> float32[[3, 5], [0, 0]]
# f agrees: N=19 K=7 seed=1
