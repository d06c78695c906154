kernel f(x: ... * N * int32, rounds: int64) -> ... * N * int32:  # plan: outer positions at a time
    a, b = copy(x), empty(N, int32)
    for width in range(rounds):
        for i in range(N):
            b[i] = a[i] + (b[i - 1] if i > 0 else int32(0))
        a, b = b, a
    return a


# f(int32[1, 1, 1], 2) -> int32[1, 3, 6]
