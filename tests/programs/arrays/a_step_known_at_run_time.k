kernel f(x: N * int32, step: ... * int32) -> ... * int64:
    return sum(x[::step])  # raises


# f(int32[1, 10, 100, 1000], int32[1, 2, 3, 9]) -> int64[1111, 101, 1001, 1]
# f(int32[1, 10], int32[0]) -> Value
