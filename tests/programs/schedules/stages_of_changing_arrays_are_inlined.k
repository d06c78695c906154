kernel ring(start: N * int32, steps: int64) -> N * int32:
    u = copy(start)
    for _ in range(steps):
        left = roll(u, 1)  # plan: is inlined; no stored whole
        u = u + 2 * left
    return u


# ring(int32[1, 2, 3], 2) -> int32[21, 18, 15]
# ring(int32[1, 2, 3], 3) -> int32[51, 60, 51]


kernel stale(x: inout N * int32) -> N * int32:
    before = x + 1  # plan: stored whole
    x[0] = 100
    return before[::-1] + x


# stale(int32[1, 2, 3]) -> int32[104, 5, 5], int32[100, 2, 3]
