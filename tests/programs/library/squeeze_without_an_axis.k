kernel column(x: N * 1 * int32) -> N * int32:
    return (x + 1).squeeze()  # raises


kernel kept(x: M * N * int32) -> M * int32:
    return squeeze(x.max(1, keepdims=True).T[None] * ones((1, 1), int32))


# column(int32[[1], [2]]) -> int32[2, 3]
# column(int32[[1]]) -> Value: `squeeze` needs its `axis`
# kept(int32[[1, 2], [4, 3]]) -> int32[2, 4]
