@differentiable
kernel scaled(a: ... * float32, x: ... * float32) -> ... * float32:
    return a * x * x


@differentiable
kernel layers(x: ... * D * float32, w: D * H * float32, v: H * K * float32) -> ... * K * float32:
    return maximum(x @ w, 0) @ v


@differentiable
kernel root(a: ... * float32, x: ... * float32) -> ... * float32:
    while abs(x * x - a) > 1e-3 * a:
        x = 0.5 * (x + a / x)
    return x


@differentiable
kernel diffuse(start: ... * N * float32, rate: float32, steps: int32) -> ... * N * float32:
    u = copy(start)
    for _ in range(steps):
        u[1:-1] += rate * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


@differentiable
kernel embed(table: V * D * float32, i: ... * int32) -> ... * D * float32:
    return table[i]
