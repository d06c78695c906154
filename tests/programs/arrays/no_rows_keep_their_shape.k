def swapped(row, turns):
    a, b = copy(row), zeros(len(row), row.dtype)
    for i in range(turns):
        if a[0] > i:
            a, b = b, a
    return a


def doubled_if_positive(row):
    for v in row:
        if v < 0:
            return copy(row)
    return row * 2


kernel sorted_shape(x: N * M * float32) -> (int64, int64, float32):
    y = sort(x[:0])
    return y.shape[0], y.shape[1], sum(sum(y, axis=0) + 1)


kernel three_axes(x: L * N * M * int32) -> (int64, int64, int64):
    return sort(x[:0]).shape[1], sort(x[:0]).shape[2], sort(x[:, :0]).shape[2]


kernel through_helpers(x: N * M * int32, n: int32) -> (int64, int64, int64):
    a, b = [swapped(row[1:], n + 3) for row in x[:n]], [doubled_if_positive(row) for row in x[:n]]
    return a.shape[1], b.shape[1], [cumsum(row) for row in x[:n]].shape[1]


kernel sized_by_data(x: N * M * int32, n: int32) -> (int64, int64):
    y = [zeros((row[0], M), int32) for row in x[:n]]
    return y.shape[1], y.shape[2]


# sorted_shape(float32[[3, 1, 2]]) -> int64(0), int64(3), float32(3)
# three_axes(int32[[[3, 1, 2], [6, 5, 4]]]) -> int64(2), int64(3), int64(3)
# through_helpers(int32[[3, 1, 2]], 0) -> int64(2), int64(3), int64(3)
# through_helpers(int32[[3, 1, 2]], 1) -> int64(2), int64(3), int64(3)
# sized_by_data(int32[[5, 1, 2]], 0) -> int64(0), int64(3)
# sized_by_data(int32[[5, 1, 2]], 1) -> int64(5), int64(3)
