kernel f(x: N * float64, at: M * uint8, line: L * int32) -> (M * float64, L * int32):
    chosen = (1 / sqrt(x))[at]  # plan: stored whole
    padded = pad(line, N, "edge")  # plan: stored whole
    return chosen, [int32(sum(padded[k + j] for j in range(N))) for k in range(L)]


# f(float64[4, 0.25], uint8[1, 1, 0], int32[1, 2, 4, 8]) -> float64[2, 2, 0.5], int32[2, 2, 3, 6]
