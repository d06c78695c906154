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

kernel iterated(x: N * int64) -> int64:
    y = x * 2
    later = y[1:]
    total = 0
    for i, v in enumerate(y[:-1]):  # error: `y`
        later[i] += v
        total += v
    return total

kernel in_one_statement(x: N * int64, out: inout N * int64):
    y = x + 1
    other = y
    other[...], out[...] = 0, y  # error: `y`
