kernel f(cost: N * float32, above: N * float32) -> N * float32:
    best = copy(above)
    for i in range(1, N):  # plan: carries its last store
        best[i] = cost[i] + min(above[i], best[i - 1], above[i - 1])
    return best


# f(float32[0, 1, 1, 1], float32[0, 5, 7, 1]) -> float32[0, 1, 2, 2]
# f agrees: N=40 seed=1  # CPU only: its inputs have NaN
