kernel f(n: ... * int64) -> ... * int64:  # raises
    y = zeros(n, int64)  # raises
    y[n // 2] = 1
    return y[n // 3]


# f(int64[1, 9]) -> int64[1, 0]
# f(int64[4611686018427387904]) -> Memory
