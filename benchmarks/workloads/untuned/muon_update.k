# A step of the Muon optimiser: momentum, made nearly orthogonal by five Newton-Schulz rounds, with weight decay.
kernel muon_update(
    weights: M * N * float32, gradient: M * N * float32, momentum: M * N * float32, rate: float32
) -> M * N * float32:
    x = gradient + 0.95 * momentum
    x = x / (linalg.norm(x) + 1e-7)
    for _ in range(5):
        a = x @ x.T
        b = -4.775 * a + 2.0315 * (a @ a)
        x = 3.4445 * x + b @ x
    return (1 - 0.1 * rate) * weights - rate * x
