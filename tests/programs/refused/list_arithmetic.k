kernel g(x: ... * 2 * int64) -> ... * 2 * int64:
    return x * ([[1]] + [[2]])  # error


kernel h(x: ... * 2 * int64) -> ... * bool:
    return any([x[0], x[1]] == [1, 3])  # error: compared
