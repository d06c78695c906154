# A decay with an offset, and how far it is from some measurements.


def model(p, t):
    return p[0] * exp(-p[1] * t) + p[2]


@differentiable(p)
kernel misfit(p: 3 * float64, t: N * float64, y: N * float64) -> float64:
    """The mean of the squared errors."""
    return mean((model(p, t) - y) ** 2)


kernel predict(p: 3 * float64, t: ... * float64) -> ... * float64:
    return model(p, t)


# misfit_vjp(float64[2, 0, 1], float64[0, 1], float64[3, 2], 1.0) -> float64[1, -2, 1]
