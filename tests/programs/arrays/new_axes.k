kernel f(a: ... * M * int32, b: ... * N * int32) -> ... * M * N * int32:
    return a[:, None] * b[None, :] + b


# f(int32[1, 2], int32[1, 10, 100]) -> int32[[2, 20, 200], [3, 30, 300]]
