kernel f(c: ... * complex64) -> ... * int64:
    z = c
    for i in range(30):
        if z.real * z.real + z.imag * z.imag > 4:
            return i
        z = z * z + c
    return 30


# f(complex64[0j, 1+1j, 0.5+0.5j, -1+0j, 3+0j]) -> int64[30, 1, 4, 30, 0]
