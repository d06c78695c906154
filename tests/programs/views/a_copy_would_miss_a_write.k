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


kernel flat(x: inout M * N * int32) -> int32:
    total = 0
    for v in x.flat:  # error: writes to the array that it goes through
        total, x[-1, -1] = total + v, 0
    return total


kernel in_a_list(x: inout N * int32) -> int32:
    total = 0
    for row in [x, x]:  # error: writes to the array that it goes through
        total, x[0] = total + row[0], 0
    return total


kernel in_a_tuple(x: inout M * N * int32) -> int32:
    total = 0
    for part in (x[0], x.ravel()):  # error: writes to the array that it goes through
        total, x[0, 0] = total + part[0], 0
    return total


kernel a_part(z: inout N * complex64):
    z.real[0] = 1  # error: `.real` of a complex array is a copy


kernel maybe_the_first_power(m: inout N * N * float32, n: int64):
    power = linalg.matrix_power(m, n)
    power[0] = 0  # error: read-only
