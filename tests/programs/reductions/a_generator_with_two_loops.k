kernel f(x: ... * N * int32) -> ... * int64:
    return sum(x[i] * x[j] for i in range(N) for j in range(i))


# f(int32[[1, 10, 100]]) -> int64[1110]
