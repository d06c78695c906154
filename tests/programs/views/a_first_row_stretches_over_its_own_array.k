kernel first(x: inout N * int32):
    x[:] = x[:1]


kernel first_column(x: inout M * N * int32):
    x[...] = x[:, :1]


kernel onwards(x: inout N * int32, i: int64):
    x[i:] = x[i : i + 1]


# first(int32[3, 1, 4]) -> int32[3, 3, 3]
# first_column(int32[[1, 2], [3, 4]]) -> int32[[1, 1], [3, 3]]
# onwards(int32[3, 1, 4], 1) -> int32[3, 1, 1]
