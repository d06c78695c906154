@wraparound
kernel area(x: N * int32, y: N * int32) -> int64:
    total = int64(0)
    for i in range(N):
        total += x[i - 1] * y[i] - x[i] * y[i - 1]
    return total


@wraparound
kernel place(x: N * int32, y: inout M * int32, start: int64):
    for i in range(N):  # plan: lanes
        y[start + i] = x[i]  # raises


@wraparound
kernel picked(x: N * int32, at: M * int32) -> M * int32:
    return x[at]  # raises


@wraparound
@differentiable
kernel one(x: N * float32, i: int64) -> float32:
    return x[i]


# one_vjp(float32[1, 2], -1, float32(3)) -> float32[0, 3]
# area(int32[0, 2, 2, 0], int32[0, 0, 3, 3]) -> int64(12)
# place(int32[1, 2], int32[0, 0, 0], 1) -> int32[0, 1, 2]
# place(int32[1, 2, 3, 4], int32[0, 0, 0], -2) -> int32[3, 4, 2]
# place(int32[1, 2], int32[0, 0, 0], -4) -> Index: index -4 is out of bounds for size 3
# place(int32[1, 2], int32[0, 0, 0], 9223372036854775807) -> Index
# picked(int32[1, 2, 3], int32[-1, 0, -3]) -> int32[3, 1, 1]
# picked(int32[1, 2, 3], int32[3]) -> Index
