kernel f(
    x: ... * float32, z: ... * complex64, y: ... * float64
) -> (
    ... * complex64,
    ... * complex64,
    ... * complex128,
):
    return x * 0.1j + 1, z * 0.1, z + y


# f(float32[3], complex64[3+1j], float64[0.1]) -> complex64[1+0.3j], complex64[0.3+0.1j], complex128[3.1+1j]
