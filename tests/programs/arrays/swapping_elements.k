kernel f(x: inout ... * N * int32):
    for i in range(N):
        for j in range(N - 1 - i):
            if x[j] > x[j + 1]:
                x[j], x[j + 1] = x[j + 1], x[j]


# f(int32[[3, 1, 2, 0], [1, 2, 3, 4], [4, 3, 2, 1]]) -> int32[[0, 1, 2, 3], [1, 2, 3, 4], [1, 2, 3, 4]]
