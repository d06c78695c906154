kernel f(m: inout ... * N * N * int32):
    m += m.T


# f(int32[[1, 2], [30, 40]]) -> int32[[2, 32], [32, 80]]
