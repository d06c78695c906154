kernel softmax(x: M * N * float32) -> M * N * float32:
    e = exp(x - max(x, axis=1)[:, None])  # plan: `e` (M * N * float32) is a ring of 1 row; no stored whole
    return e / sum(e, axis=1)[:, None]


# softmax(float32[[1, 1], [0, 0]]) -> float32[[0.5, 0.5], [0.5, 0.5]]
