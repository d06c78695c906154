# A recurrence that treats its first element apart carries what it stores.


kernel distances(d: inout H * W * int32):
    for i in range(H):
        for j in range(W):  # plan: carries
            if i > 0:
                d[i, j] = min(d[i, j], d[i - 1, j] + 1)
            if j > 0:
                d[i, j] = min(d[i, j], d[i, j - 1] + 1)


kernel backwards(x: N * int32) -> N * int32:
    y = copy(x)
    for i in range(N - 1, -1, -1):  # plan: carries
        if i != N - 1:
            y[i] = y[i] * 3 + y[i + 1]
    return y


# distances(int32[[0, 9, 9], [9, 9, 0]]) -> int32[[0, 1, 2], [1, 2, 0]]
# distances(int32[[0], [9]]) -> int32[[0], [1]]
# backwards(int32[1, 2, 3]) -> int32[12, 9, 3]
# backwards(int32[5]) -> int32[5]
