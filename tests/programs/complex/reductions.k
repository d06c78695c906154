kernel f(z: ... * N * complex128) -> (... * complex128, ... * complex128, ... * complex128):
    return sum(z), prod(z), dot(z, conj(z))


# f(complex128[[1+2j, 3-1j, 2+2j]]) -> complex128[6+3j], complex128[0+20j], complex128[23+0j]
