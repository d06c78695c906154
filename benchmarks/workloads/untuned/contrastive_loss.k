# The symmetric contrastive loss of each pair in a batch of image and text embeddings.
def unit(x):
    return x / linalg.norm(x, axis=1, keepdims=True)


kernel contrastive_loss(images: N * D * float32, texts: N * D * float32, temperature: float32) -> N * float32:
    logits = unit(images) @ unit(texts).T / temperature
    return (logsumexp(logits, axis=1) + logsumexp(logits, axis=0)) / 2 - diag(logits)
