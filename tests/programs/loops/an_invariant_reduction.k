kernel f(x: ... * N * int32) -> ... * N * int64:
    return [x[i] - sum(x) for i in range(N)]


kernel pool(a: H * W * float32) -> (H // 2) * (W // 2) * float32:
    return [[max(a[2 * i : 2 * i + 2, 2 * j : 2 * j + 2]) for j in range(W // 2)] for i in range(H // 2)]


# f(int32[[1, 2, 3]]) -> int64[[-5, -4, -3]]
# pool(float32[[1, 2, 8], [4, 3, 9]]) -> float32[[4]]
# pool agrees: H=7 W=131 seed=1
