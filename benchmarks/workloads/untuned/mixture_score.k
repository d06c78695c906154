# The log density of each point under a Gaussian mixture, given the Cholesky factors of its precisions.
kernel mixture_score(
    x: N * D * float32, weights: K * float32, means: K * D * float32, factors: K * D * D * float32
) -> N * float32:
    scores = empty((N, K), float32)
    for k in range(K):
        y = (x - means[k]) @ factors[k]
        scores[:, k] = log(weights[k]) + sum(log(diag(factors[k]))) - 0.5 * sum(y**2, axis=1)
    return logsumexp(scores, axis=1) - 0.5 * D * log(2 * pi)
