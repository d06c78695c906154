# Rounds of symmetric FastICA, which find the matrix that unmixes whitened signals.
def decorrelate(w):
    values, vectors = linalg.eigh(w @ w.T)
    return (vectors / sqrt(values)) @ vectors.T @ w


kernel fast_ica(x: C * N * float64, start: C * C * float64, rounds: int64) -> C * C * float64:
    w = decorrelate(start)
    for _ in range(rounds):
        g = tanh(w @ x)
        w = decorrelate(g @ x.T / N - mean(1 - g**2, axis=1)[:, None] * w)
    return w
