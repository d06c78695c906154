kernel f(x: ... * N * int32) -> ... * int32:
    x[0] = 1  # error: inout
    return x[1]


kernel g(x: ... * N * int32) -> ... * int32:
    x += 1  # error: inout
    return x[1]
