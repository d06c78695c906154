kernel ends(x: N * int32) -> N * int32:
    return x - x[:1] * x[-1:]


kernel column(p: N * K * int32) -> N * N * int32:
    x = p[:, 0:1]
    return x.T - x  # raises


kernel stored(x: N * int32, i: int32) -> N * int32:
    y = zeros(N, int32)
    y[...] = x[int(i) : int(i) + 1]  # raises
    return y


# ends(int32[2, 3, 5]) -> int32[-8, -7, -5]
# ends(int32[]) -> int32[]
# column(int32[[1, 5], [3, 2]]) -> int32[[0, 2], [-2, 0]]
# stored(int32[2, 3, 5], int32(1)) -> int32[3, 3, 3]
# stored(int32[2, 3, 5], int32(3)) -> Shape: 3 and 0
