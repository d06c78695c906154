# The gradient of the cross entropy by the first weights of a two-layer classifier.
kernel mlp_gradient(x: B * D * float32, labels: B * int64, w1: D * H * float32, w2: H * C * float32) -> D * H * float32:
    hidden = tanh(x @ w1)
    delta = softmax(hidden @ w2, axis=1)
    delta[arange(B), labels] -= 1
    return x.T @ ((delta @ w2.T) * (1 - hidden**2)) / B
