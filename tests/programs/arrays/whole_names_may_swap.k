kernel f(x: ... * N * int32, rounds: ... * int32) -> ... * N * int32:
    old = copy(x)
    new = zeros(N, int32)
    for step in range(rounds):
        for i in range(N):
            new[i] = old[i] + old[(i + 1) % N]
        old, new = new, old
    return old


# f(int32[1, 0, 0], int32[0, 1, 2, 3]) -> int32[[1, 0, 0], [1, 0, 1], [1, 1, 2], [2, 3, 3]]
