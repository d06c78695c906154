kernel f(a: ... * 3 * int32, b: ... * 4 * int32) -> ... * int64:
    return sum(a + b)  # error


kernel g(x: ... * N * int32) -> ... * (N + 1) * int32:
    return x  # error


kernel h(x: ... * N * int32) -> ... * int32:
    return x  # error
