kernel pascal(first: N * int32) -> N * N * int32:
    table = zeros((N, N), int32)
    table[0] = first
    for i in range(1, N):
        for j in range(1, N):  # plan: lanes
            table[i, j] = table[i - 1, j] + table[i - 1, j - 1]
    return table


kernel eliminated(a: inout N * N * int32):
    for k in range(N):
        for i in range(k + 1, N):
            for j in range(k + 1, N):  # plan: lanes
                a[i, j] -= a[i, k] * a[k, j]


kernel from_the_pivot(a: inout N * int32, k: int64):
    for j in range(k, N):  # plan: no lanes
        a[j] -= a[k]


# pascal(int32[1, 2, 3]) -> int32[[1, 2, 3], [0, 3, 5], [0, 3, 8]]
# eliminated(int32[[1, 2, 3], [4, 5, 6], [7, 8, 9]]) -> int32[[1, 2, 3], [4, -3, -6], [7, -6, -48]]
# from_the_pivot(int32[1, 2, 3], 1) -> int32[1, 0, 3]
# pascal agrees: N=40 seed=1
# eliminated agrees: N=40 seed=1
