kernel axis(x: N * float64) -> float64:
    return x.std(axis=1)  # error: the axis must be a constant from -1 to 0


kernel twice(x: M * N * float64) -> float64:
    return transpose(x, (0, -2))[0, 0]  # error: the axis 0 is given twice


kernel number(x: ... * float64) -> ... * float64:
    return median(x)  # error: `median` needs an array


kernel mode(x: N * float64) -> float64:
    return pad(x, 1, "mean")[0]  # error: one of 'constant', 'edge'


kernel keyword(x: N * float64) -> float64:
    return x.var(dof=1)  # error: takes no keyword `dof`


kernel ranks(x: N * float64, m: N * N * float64) -> float64:
    return concatenate([x, m])[0]  # error: differ in their number of dimensions


kernel subscripts(m: N * N * float64) -> float64:
    return einsum("ij->k", m)[0]  # error: on the left too


kernel input(x: N * float64) -> float64:
    x.sort()  # error: read-only
    return x[0]


kernel missing(x: N * float64) -> float64:
    return packbits(x)  # error: kernels do not have NumPy's `packbits`


kernel missing_in_a_module(m: N * N * float64) -> float64:
    return linalg.eig(m)  # error: kernels do not have `numpy.linalg.eig`
