kernel swapped(x: L * M * N * int32) -> M * L * N * int32:
    return transpose(x, (1, 0, 2))


kernel pairs(x: ... * N * int32) -> ... * (N // 2) * int64:
    return x.reshape(-1, 2).sum(axis=1)  # raises


kernel built(n: int64) -> 2 * n * int64:
    y = arange(2 * n)
    y = y.reshape(2, n)
    y[1] *= -1
    return y


kernel through_a_view(x: inout M * N * int32):
    columns = x.swapaxes(0, 1)
    columns[0] = 9


kernel centred(x: M * N * float32) -> M * N * float32:
    return x - x.mean(-1, keepdims=True)


# swapped(int32[[[1, 2], [3, 4], [5, 6]]]) -> int32[[[1, 2]], [[3, 4]], [[5, 6]]]
# pairs(int32[1, 2, 3, 4]) -> int64[3, 7]
# pairs(int32[1, 2, 3]) -> Value: a different number of elements
# built(2) -> int64[[0, 1], [-2, -3]]
# through_a_view(int32[[1, 2], [3, 4]]) -> int32[[9, 2], [9, 4]]
# centred(float32[[1, 3], [2, 8]]) -> float32[[-1, 1], [-3, 3]]
