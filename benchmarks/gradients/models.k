# Each model is a loss. `NAME_vjp`, with a cotangent of 1, gives its gradient.


@differentiable
kernel cross_entropy(logits: B * C * float32, labels: B * int32) -> float32:
    def loss(row, label):
        top = max(row)
        return log(sum(exp(row - top))) + top - row[label]

    return sum(loss(logits[b], labels[b]) for b in range(B))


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
    scores = q @ k.T / sqrt(D)
    weights = exp(scores - max(scores, axis=1, keepdims=True))
    mixed = weights / sum(weights, axis=1, keepdims=True) @ v
    return sum(mixed * mixed)


@differentiable
kernel convolution(image: H * W * C * float32, w: 3 * 3 * C * K * float32) -> float32:
    def at(y, x, k):
        return sum(dot(image[y + i, x + j], w[i, j, :, k]) for i in range(3) for j in range(3))

    features = array([[[at(y, x, k) for k in range(K)] for x in range(W - 2)] for y in range(H - 2)])
    return sum(features * features)


@differentiable(weights, means, scales)
kernel mixture(x: N * D * float32, weights: K * float32, means: K * D * float32, scales: K * D * float32) -> float32:
    inverse, offsets = exp(-scales), weights - sum(scales, axis=1)
    scores = offsets - 0.5 * sum(((x[:, None] - means) * inverse) ** 2, axis=2)
    top = max(scores, axis=1)
    return sum(top + log(sum(exp(scores - top[:, None]), axis=1))) - N * log(sum(exp(weights)))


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
