def softmax(x):
    e = exp(x - max(x, axis=1)[:, None])
    return e / sum(e, axis=1)[:, None]


kernel attention(q: ... * L * D * float32, k: ... * S * D * float32, v: ... * S * D * float32) -> ... * L * D * float32:
    return softmax(q @ k.T / sqrt(D)) @ v
