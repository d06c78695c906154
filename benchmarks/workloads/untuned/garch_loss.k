# The negative log-likelihood of each series of returns under its own GJR-GARCH(1, 1) model.
kernel garch_loss(returns: ... * N * float64, model: ... * 4 * float64) -> ... * float64:
    omega, alpha, leverage, beta = model
    variance = omega / (1 - alpha - leverage / 2 - beta)
    total = 0.0
    for r in returns:
        total += log(variance) + r * r / variance
        variance = omega + (alpha + leverage if r < 0 else alpha) * r * r + beta * variance
    return (total + N * log(2 * pi)) / 2
