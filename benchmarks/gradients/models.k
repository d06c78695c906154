# Each model is a loss. `NAME_vjp`, with a cotangent of 1, gives its gradient.


@differentiable
kernel cross_entropy(logits: B * C * float32, labels: B * int32) -> float32:
    return sum(logsumexp(logits[b]) - logits[b, labels[b]] for b in range(B))


@differentiable(x, gain, bias)
kernel layer_norm(x: B * D * float32, gain: D * float32, bias: D * float32, target: B * D * float32) -> float32:
    def normalised(row):
        centred = row - mean(row)
        return centred / sqrt(mean(centred**2) + 1e-5) * gain + bias

    return sum(sum((normalised(x[b]) - target[b]) ** 2) for b in range(B))


@differentiable(w1, b1, w2, b2)
kernel network(
    x: B * D * float32, w1: D * H * float32, b1: H * float32, w2: H * K * float32, b2: K * float32, y: B * K * float32
) -> float32:
    error = tanh(x @ w1 + b1) @ w2 + b2 - y
    return sum(error * error)


@differentiable
kernel attention(q: T * D * float32, k: T * D * float32, v: T * D * float32) -> float32:
    mixed = softmax(q @ k.T / sqrt(D), axis=1) @ v
    return sum(mixed * mixed)


@differentiable
kernel convolution(image: H * W * C * float32, w: 3 * 3 * C * K * float32) -> float32:
    features = zeros((H - 2, W - 2, K), float32)
    for i, j in ndindex(3, 3):
        features += image[i : i + H - 2, j : j + W - 2] @ w[i, j]
    return sum(features * features)


@differentiable(weights, means, scales)
kernel mixture(x: N * D * float32, weights: K * float32, means: K * D * float32, scales: K * D * float32) -> float32:
    inverse, offsets = exp(-scales), weights - sum(scales, axis=1)
    scores = offsets - 0.5 * sum(((x[:, None] - means) * inverse) ** 2, axis=2)
    return sum(logsumexp(scores, axis=1)) - N * logsumexp(weights)


@differentiable(x)
kernel n_body(x: N * 3 * float32, mass: N * float32) -> float32:
    def energy(i, j):
        return mass[i] * mass[j] / sqrt(sum((x[i] - x[j]) ** 2) + 0.01)

    return -0.5 * sum(energy(i, j) for i in range(N) for j in range(N))


@differentiable
kernel stencil(start: N * float32, rate: float32, steps: int64) -> float32:
    u = copy(start)
    for _ in range(steps):
        u[1:-1] += rate * sin(u[2:] - 2 * u[1:-1] + u[:-2])
    return sum(u * u)
