kernel real(x: N * complex128) -> N * float64:
    y = copy(x)
    z = y.real
    y[0] = 3
    return z  # error: another name


kernel written(x: inout N * complex64):
    z = x.imag
    z[0] = 1  # error: read-only
