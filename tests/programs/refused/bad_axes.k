kernel f(x: ... * N * int32) -> ... * int64:
    return sum(x, axis=1)  # error: axis


kernel g(x: ... * N * N * int32, k: int64) -> ... * N * int64:
    return sum(x, axis=k)  # error: axis
