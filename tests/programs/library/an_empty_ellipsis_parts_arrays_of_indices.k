kernel parted(x: L * M * N * int32, i: K * int64) -> K * L * int32:
    return x[:, 0, ..., i]


kernel together(x: L * M * N * int32, i: K * int64) -> L * K * int32:
    return x[:, ..., 0, i]


# parted(int32[[[1, 2]], [[3, 4]]], int64[1, 0]) -> int32[[2, 4], [1, 3]]
# together(int32[[[1, 2]], [[3, 4]]], int64[1, 0]) -> int32[[2, 1], [4, 3]]
