# Wilder's parabolic stop and reverse, for one series of price bars.
kernel parabolic_sar(high: N * float64, low: N * float64, step: float64, limit: float64) -> N * float64:
    out = empty(N, float64)
    rising, stop, extreme, rate = True, low[0], high[0], step
    out[0] = stop
    for i in range(1, N):
        stop += rate * (extreme - stop)
        if rising:
            stop = min(stop, low[i - 1])
            if low[i] < stop:
                rising, stop, extreme, rate = False, extreme, low[i], step
            elif high[i] > extreme:
                extreme, rate = high[i], min(rate + step, limit)
        else:
            stop = max(stop, high[i - 1])
            if high[i] > stop:
                rising, stop, extreme, rate = True, extreme, high[i], step
            elif low[i] < extreme:
                extreme, rate = low[i], min(rate + step, limit)
        out[i] = stop
    return out
