# A slice that must fit a constant shape has that shape, so its arrays are in registers and its loop has the lanes.


kernel mixed(x: N * int32, m: 4 * 4 * int32) -> N * int32:
    y = empty(N, int32)
    for i in range(0, N, 4):  # plan: lanes
        y[i : i + 4] = m @ x[i : i + 4]  # raises
    return y


kernel slid(x: N * int32, w: 3 * int32) -> N * int32:
    y = empty(N, int32)
    for i in range(N):
        y[i] = dot(x[i : i + 3], w)  # raises
    return y


# mixed(int32[1, 2, 3, 4], int32[[1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 2], [1, 1, 1, 1]]) -> int32[1, 3, 8, 10]
# mixed(int32[1, 2, 3, 4, 5, 6], int32[[1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 2], [1, 1, 1, 1]]) -> Shape: 2
# mixed agrees: N=148 seed=1
# slid(int32[1, 2, 3, 4, 5], int32[1, 1, 1]) -> Shape: 2
# slid(int32[1], int32[1, 1, 1]) -> Shape: 1
