def clear(row, start):
    row[start:] = 0  # error: `copy`
    return start

kernel f(x: inout ... * N * int32) -> ... * int64:
    return clear(x, 1)
