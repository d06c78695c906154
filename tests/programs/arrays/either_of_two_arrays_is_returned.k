kernel f(x: ... * N * int32) -> ... * N * int32:
    a = zeros(N, int32)
    b = ones(N, int32)
    a[0] = 5
    b[-1] = 6
    if x[0] > 0:
        return a
    return b


# f(int32[[1, 0], [0, 0]]) -> int32[[5, 0], [1, 6]]
