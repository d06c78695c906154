kernel f(points: ... * N * D * float32, q: ... * D * float32) -> ... * int64:
    return argmin([sum((p - q) ** 2) for p in points])


# f(float32[[0, 0], [5, 5], [9, 0]], float32[[8, 1], [1, 1], [4, 4]]) -> int64[2, 0, 1]
