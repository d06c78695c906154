kernel f(x: ... * N * int32) -> ... * int32:
    return x[1.0]  # error


kernel g(x: ... * N * int32) -> ... * int32:
    return x[0, 0]  # error


kernel h(x: ... * int32) -> ... * int32:
    return x[0]  # error


kernel k(x: ... * N * int32) -> ... * int64:
    return x[zeros((N, N), bool_)].sum()  # error
