kernel f(x: N * int32) -> M * int64:
    return [60 // int(v) + i for i, v in enumerate(x) if v if i != 2]


kernel positions(m: N * K * int32) -> (int64, int64):
    a = b = 0
    for i, j in ndindex(m.shape):
        a = 10 * a + i * int(m[i, j]) + j
    for (i, j), v in ndenumerate(m.T):
        b = 10 * b + int(v) - j
    return a, b


# f(int32[3, 0, 1, 5]) -> int64[20, 15]
# f(int32[0]) -> int64[]
# positions(int32[[1, 2], [3, 4]]) -> int64(135), int64(1223)
