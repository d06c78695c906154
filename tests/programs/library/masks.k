kernel positive_mean(x: ... * N * int32) -> ... * int64:
    kept = x[x > 0]
    return kept.sum() // max(len(kept), 1)


kernel floored(x: inout ... * M * N * int32):
    x[x < 0] = 0
    x[x > 4] *= 10


kernel powers(x: inout N * int32, y: N * int32):
    """The elements that are left out would fail."""
    x[y >= 0] **= y[y >= 0]


kernel mirrored(x: inout N * int32, y: K * int32):
    x[x > 0] = x[::-1][x > 0] + y[x > 0]  # raises


kernel wrong_shape(x: N * int32, mask: K * bool) -> int64:
    return len(x[mask])  # raises


kernel too_few(x: inout N * int32, values: K * int32):
    x[x > 0] = values  # raises


# positive_mean(int32[[3, -4, 7], [-1, 0, -2]]) -> int64[5, 0]
# floored(int32[[1, -2], [5, 7]]) -> int32[[1, 0], [50, 70]]
# wrong_shape(int32[1, 2, 3], bool[True, False]) -> Value: the mask's shape differs
# too_few(int32[1, 0, 3], int32[8, 9]) -> int32[8, 0, 9]
# too_few(int32[1, 2, 3], int32[8, 9]) -> Value: cannot be broadcast
# powers(int32[2, 3, 4], int32[3, -1, 0]) -> int32[8, 3, 1]
# mirrored(int32[1, 0, 3, 4], int32[10, 20, 30, 40]) -> int32[14, 0, 30, 41]
# mirrored(int32[1, 0, 3], int32[10]) -> Value: the mask's shape differs
