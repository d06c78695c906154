kernel f(x: ... * N * int32) -> ... * int64:
    i = 100
    total = sum([x[i] * i for i in range(N)])
    return total + i


# f(int32[[1, 2, 3]]) -> int64[108]
