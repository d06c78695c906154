# The log-likelihood of each series of event times under a Hawkes process with exponential decay.
kernel hawkes_fit(times: ... * N * float64, base: float64, jump: float64, decay: float64) -> ... * float64:
    excitement = 0.0
    total = log(base)
    for i in range(1, N):
        excitement = exp(-decay * (times[i] - times[i - 1])) * (1 + excitement)
        total += log(base + jump * excitement)
    # The sum of each event's decay up to the last event is 1 + excitement.
    return total - base * times[-1] - jump / decay * (N - 1 - excitement)
