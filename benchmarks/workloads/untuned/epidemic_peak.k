# The peak of an SIR epidemic for each pair of rates, by fourth-order Runge-Kutta.
def rates(s, i, beta, gamma):
    return -beta * s * i, beta * s * i - gamma * i


kernel epidemic_peak(beta: ... * float64, gamma: ... * float64, dt: float64, steps: int64) -> ... * float64:
    s, i = 0.999, 0.001
    peak = i
    for _ in range(steps):
        s1, i1 = rates(s, i, beta, gamma)
        s2, i2 = rates(s + dt / 2 * s1, i + dt / 2 * i1, beta, gamma)
        s3, i3 = rates(s + dt / 2 * s2, i + dt / 2 * i2, beta, gamma)
        s4, i4 = rates(s + dt * s3, i + dt * i3, beta, gamma)
        s += dt / 6 * (s1 + 2 * s2 + 2 * s3 + s4)
        i += dt / 6 * (i1 + 2 * i2 + 2 * i3 + i4)
        peak = max(peak, i)
    return peak
