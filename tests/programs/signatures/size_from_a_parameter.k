kernel f(x: ... * N * int32, k: int32) -> (... * (N * k) * int32, ... * k * int64):
    return [x[i // k] for i in range(N * k)], arange(k)


# f(int32[[1, 2]], 3) -> int32[[1, 1, 1, 2, 2, 2]], int64[[0, 1, 2]]
# f(int32[[1, 2]], -1) -> Shape
