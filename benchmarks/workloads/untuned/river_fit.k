# The squared error of a rainfall-runoff model with snow, soil and two reservoirs, for each set of parameters.
kernel river_fit(model: ... * 6 * float64, rain: N * float64, warmth: N * float64, flow: N * float64) -> ... * float64:
    melting, capacity, drying, seepage, fast, slow = model
    snow, soil, upper, lower, total = 0.0, capacity / 2, 0.0, 0.0, 0.0
    for t in range(N):
        if warmth[t] < 0:
            snow += rain[t]
            water = 0.0
        else:
            melt = min(snow, melting * warmth[t])
            snow -= melt
            water = rain[t] + melt
        wet = min(soil / capacity, 1.0)
        recharge = water * wet * wet
        soil += water - recharge - drying * max(warmth[t], 0.0) * wet
        down = min(upper + recharge, seepage)
        upper += recharge - down
        lower += down
        total += (fast * upper + slow * lower - flow[t]) ** 2
        upper *= 1 - fast
        lower *= 1 - slow
    return total / N
