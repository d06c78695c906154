kernel a(x: ... * int8) -> int8:  # error: every result
    return x


kernel b(x: ... * int8, y: inout int8):  # error: every `inout`
    y += x


kernel c(x: int8) -> ... * int8:  # error: no parameter has one
    return x


kernel d(x: Dims... * int8, y: ... * int8) -> Dims... * int8:  # error: all the same
    return x
