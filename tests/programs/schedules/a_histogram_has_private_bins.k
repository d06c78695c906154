kernel f(x: N * uint8) -> 4 * int64:
    counts = zeros(4, int64)
    for v in x:  # plan: bins; threads
        counts[v >> 6] += 1
    return counts


kernel weighted(x: N * uint8, w: N * float32) -> 4 * float32:
    totals = zeros(4, float32)
    for i in range(N):  # plan: no bins
        totals[x[i] >> 6] += w[i]
    return totals


# f(uint8[0, 255, 1, 64, 2]) -> int64[3, 1, 0, 1]
# weighted(uint8[0, 0, 0], float32[1e8, -1e8, 1]) -> float32[1, 0, 0, 0]
# f agrees: N=1003 seed=1
