kernel f(x: inout ... * N * int32):
    for i in range(N):
        if x[i] < 0:
            return
        x[i] *= 2


# f(int32[[1, -2, 3], [1, 2, 3], [-1, 2, 3]]) -> int32[[2, -2, 3], [2, 4, 6], [-1, 2, 3]]
