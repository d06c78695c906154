kernel f(p: ... * 3 * float32) -> ... * 2 * float32:
    x, y, w = p
    return [x / w, y / w]


# f(float32[[1, 2, 4], [3, 6, 3]]) -> float32[[0.25, 0.5], [1, 2]]
