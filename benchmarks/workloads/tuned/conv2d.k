kernel conv2d(x: H * W * C * float32, w: 3 * 3 * C * F * float32) -> (H - 2) * (W - 2) * F * float32:
    return [
        [[sum(x[i : i + 3, j : j + 3] * w[:, :, :, f]) for f in range(F)] for j in range(W - 2)] for i in range(H - 2)
    ]
