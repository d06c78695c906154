kernel nearest(point: ... * D * int32, centres: K * D * int32) -> ... * int64:
    return argmin([sum((point - centre) ** 2) for centre in centres])  # plan: tiles


# nearest(int32[[0, 0], [5, 4]], int32[[4, 4], [1, 0]]) -> int64[1, 0]
# nearest agrees: outer=30 D=18 K=21 seed=2
