kernel f(x: ... * N * int16) -> (... * N * int16, ... * 2 * N * int8, ... * N * float64, ... * N * int64):
    return full(N, x[0], x.dtype), ones((2, N), int8), zeros(N) + 0.1, arange(N) * 2


# f(int16[7, 8]) -> int16[7, 7], int8[[1, 1], [1, 1]], float64[0.1, 0.1], int64[0, 2]
