WIDTH = 2 * 8


kernel a(x: N * int8, y: (N + 1) * int8) -> int8:  # error: only a result
    return 0


kernel b(x: N * int8, N: int64) -> int8:  # error: name of a parameter
    return 0


kernel c[T: float](x: T * T) -> int8:  # error: cannot be a dimension
    return 0


kernel d(x: WIDTH * int8) -> int8:  # error: not an integer literal
    return 0


kernel e(x: (1 - 2) * int8) -> int8:  # error: negative
    return 0


kernel f(x: 9223372036854775808 * int8) -> int8:  # error: does not fit
    return 0
