# The share that survives past each time of a grid, from censored durations.
kernel kaplan_meier(durations: N * float64, observed: N * bool, grid: G * float64) -> G * float64:
    order = argsort(durations)
    at_risk = N - arange(N)
    survival = concatenate(([1.0], cumprod(1 - observed[order] / at_risk)))
    return survival[searchsorted(durations[order], grid, side="right")]
