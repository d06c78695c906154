kernel f(x: ... * N * int32) -> ... * int32:
    return min(x)  # raises


kernel g(x: ... * N * int32) -> ... * int64:
    return argmax(x)  # raises


kernel h(x: ... * N * int32) -> ... * int32:
    return max(v for v in x if v < 0)  # raises


# f(int32[]) -> Value
# g(int32[]) -> Value
# h(int32[[-2147483648, 1], [-5, -3]]) -> int32[-2147483648, -3]
# h(int32[[-1, 1], [2, 3]]) -> Value
