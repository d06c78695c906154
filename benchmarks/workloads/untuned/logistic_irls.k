# Fits a ridge-penalised logistic regression by Newton's method.
kernel logistic_irls(x: N * D * float64, y: N * float64, penalty: float64, rounds: int64) -> D * float64:
    w = zeros(D)
    for _ in range(rounds):
        p = 1 / (1 + exp(-(x @ w)))
        hessian = (x.T * (p * (1 - p))) @ x + penalty * eye(D)
        w = w - linalg.solve(hessian, x.T @ (p - y) + penalty * w)
    return w
