kernel f(x: ... * N * int32) -> ... * int32:
    y = copy(x)
    view = y[1:]
    y[1] = 0
    return view[0]  # error: `view`

kernel g(x: ... * N * int32) -> ... * int32:
    y = copy(x)
    other = y
    other[0] = 0
    return y[0]  # error: `y`
