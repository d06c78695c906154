kernel written(x: inout M * N * int32):
    flat = x.ravel()
    flat[0] = 1  # error: held as a copy


kernel read_later(x: inout N * int32) -> int32:
    grid = x.reshape(2, -1)
    x[0] = 1
    return grid[0, 0]  # error: after its array was written


kernel beside_its_source(n: int64) -> int64:
    x = arange(4)
    grid = x.reshape(2, 2)
    grid[0, 0] = n  # error: held as a copy
    return x[0]
