# The squared error of additive seasonal smoothing, one step ahead, for each series.
kernel holt_winters(
    y: ... * N * float64, period: int64, alpha: float64, beta: float64, gamma: float64
) -> ... * float64:
    level = mean(y[:period])
    trend = (mean(y[period : 2 * period]) - level) / period
    season = y[:period] - level
    total = 0.0
    for t in range(period, N):
        s = season[t % period]
        total += (y[t] - (level + trend + s)) ** 2
        previous = level
        level = alpha * (y[t] - s) + (1 - alpha) * (level + trend)
        trend = beta * (level - previous) + (1 - beta) * trend
        season[t % period] = gamma * (y[t] - level) + (1 - gamma) * s
    return total
