kernel f(x: N * float32) -> (N * float32, N * float32, N * float32):
    return grad(logsumexp)(x), grad(lambda x: softmax(x)[0])(x), grad(lambda x: grad(logsumexp)(x)[0])(x)


# f(float32[1e30, -inf, 1e30]) -> float32[0.5, 0, 0.5], float32[0.25, 0, -0.25], float32[0.25, 0, -0.25]  # CPU only: infinities
