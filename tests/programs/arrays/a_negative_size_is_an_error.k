kernel f(n: ... * int64) -> ... * int64:
    y = ones(n, int32)  # raises
    y[0] = 5
    return sum(y)


# f(int64[1, 3]) -> int64[5, 7]
# f(int64[-1]) -> Shape
