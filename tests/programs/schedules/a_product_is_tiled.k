kernel layer(x: M * K * int32, w: N * K * int32, bias: N * int32) -> M * N * int32:
    return maximum(abs(x) @ w.T + bias, 0)  # plan: tiles; threads; no stored whole


# layer(int32[[1, -2]], int32[[3, 4], [-5, 1]], int32[1, 2]) -> int32[[12, 0]]
# layer agrees: M=7 K=260 N=17 seed=1
