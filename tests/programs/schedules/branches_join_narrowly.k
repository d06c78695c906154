kernel mosaic(x: M * N * uint8) -> M * (N - 1) * uint8:
    y = empty((M, N - 1), uint8)
    for i in range(M):
        for j in range(1, N):  # plan: phases: 2
            if i % 2 == 0 and j % 2 == 0:
                v = int(x[i, j])
            elif i % 2 == 0:
                v = (int(x[i, j]) + int(x[i, j - 1]) + 1) // 2
            else:
                v = int(x[i - 1, j]) * 3 // 4
            y[i, j - 1] = v
    return y


# mosaic(uint8[[250, 255, 7, 2], [0, 0, 0, 0]]) -> uint8[[253, 7, 5], [191, 5, 1]]
# mosaic agrees: M=3 N=80 seed=1
