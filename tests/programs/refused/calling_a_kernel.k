kernel g(x: ... * int32) -> ... * int32:
    return x

kernel f(x: ... * int32) -> ... * int32:
    return g(x)  # error: kernel
