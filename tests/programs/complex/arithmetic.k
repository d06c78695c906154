kernel f[T: complex](a: ... * T, b: ... * T) -> (... * T, ... * T, ... * T, ... * bool):
    return a - b, a * b, -a, a == b


# f(complex64[1+2j, 3-1j], complex64[3-4j, 3-1j]) -> complex64[-2+6j, 0+0j], complex64[11+2j, 8-6j], complex64[-1-2j, -3+1j], bool[False, True]
# f(complex128[1+2j, 3-1j], complex128[1-4j, 0.5j]) -> complex128[0+6j, 3-1.5j], complex128[9-2j, 0.5+1.5j], complex128[-1-2j, -3+1j], bool[False, False]
