kernel f(
    z: ... * complex64, x: ... * float32
) -> (
    ... * float32,
    ... * float32,
    ... * complex64,
    ... * complex64,
    ... * float32,
):
    return z.real, z.imag, conj(z), complex(x, z.real), x.imag


# f(complex64[1+2j, -3-0.5j], float32[7, 8]) -> float32[1, -3], float32[2, -0.5], complex64[1-2j, -3+0.5j], complex64[7+1j, 8-3j], float32[0, 0]
