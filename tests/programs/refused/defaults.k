kernel f(x: int8 = 300) -> int8:  # error: does not fit
    return x


kernel g(x: int8 = 0.5) -> int8:  # error: the parameter is int8
    return x
