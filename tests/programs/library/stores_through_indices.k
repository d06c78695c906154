# The right-hand side and the indices are read before the first store, and the last store to an element stays.
kernel scatter(x: inout N * int32):
    x[x] = x[::-1]  # raises


kernel once_and_each(at: K * int32) -> (3 * int32, 3 * int32):
    once, each = zeros(3, int32), zeros(3, int32)
    once[at] += 1
    add.at(each, at, 1)
    return once, each


# scatter(int32[1, 2, 0]) -> int32[1, 0, 2]
# scatter(int32[1, 1, 0]) -> int32[1, 1, 0]
# scatter(int32[1, 3, 0]) -> Index
# once_and_each(int32[2, 0, 2, 2]) -> int32[1, 0, 1], int32[1, 0, 3]
