kernel repeated(x: int32) -> 2 * int32:
    m = [[x, x], [x, x]]
    return m[0] * 2  # error: `4` and `2` differ


kernel replaced(x: float32) -> float32:
    m = [[x, x], [x, x]]
    m[0] = x  # error: a row or a slice of a list
    return m[1][0]


kernel floats(x: float32) -> float32:
    v = [0, 0]
    v[0] = x  # error: start the list with floats
    return v[0]
