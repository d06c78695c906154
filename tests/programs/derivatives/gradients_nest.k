def energy(x):
    return sum(x**4) + x[0] * x[1]


kernel force(x: ... * N * float64) -> ... * N * float64:
    return -grad(energy)(x)


kernel curvature(t: ... * float64) -> ... * float64:
    return grad(grad(lambda t: sin(2 * t)))(t)


kernel third(x: ... * float32) -> ... * float32:
    return grad(grad(grad(lambda x: x**5)))(x)


kernel hessian_times(x: N * float64, v: N * float64) -> (N * float64, N * float64):
    return jvp(grad(energy), (x,), (v,))[1], grad(lambda x: grad(energy)(x) @ v)(x)


kernel unconfused(x: float64) -> (float64, float64):
    """The inner derivative is 1, whatever the outer one is by."""
    return (
        grad(lambda x: x * grad(lambda y: x + y)(x))(x),
        jvp(lambda x: x * jvp(lambda y: x + y, (x,), (1.0,))[1], (x,), (1.0,))[1],
    )


# force(float64[1, 2, 3]) -> float64[-6, -33, -108]
# curvature(float64[0.3]) ~> float64[-2.2585698935801415]
# third(float32[1, 2]) -> float32[60, 240]
# hessian_times(float64[1, 2, 3], float64[1, 0, 2]) -> float64[12, 1, 216], float64[12, 1, 216]
# unconfused(float64(3)) -> float64(1), float64(1)
