kernel either(x: N * int32, c: bool) -> int32:
    y, z = copy(x), copy(x)
    view = y if c else z
    view[0] = 0
    return y[0]  # error: `y`


kernel bounds(x: N * int32) -> uint8:
    y = x & 255
    view = y[:]
    view[0] = 1000
    return y[0]  # error: cast


kernel repeated_rows(x: int64) -> int64:
    table = [[0] * 2] * 2
    table[0][0] = x  # error: a row that has another name or place
    return table[1][0]
