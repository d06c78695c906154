SWAPS = [
    [1, 2],
    [4, 5],
    [7, 8],
    [0, 1],
    [3, 4],
    [6, 7],
    [1, 2],
    [4, 5],
    [7, 8],
    [0, 3],
    [5, 8],
    [4, 7],
    [3, 6],
    [1, 4],
    [2, 5],
    [4, 7],
    [4, 2],
    [6, 4],
    [4, 2],
]


kernel median3(x: H * W * uint8) -> (H - 2) * (W - 2) * uint8:
    out = empty((H - 2, W - 2), uint8)
    for i in range(H - 2):
        for j in range(W - 2):
            v = [x[i + k // 3, j + k % 3] for k in range(9)]
            for a, b in SWAPS:
                v[a], v[b] = min(v[a], v[b]), max(v[a], v[b])
            out[i, j] = v[4]
    return out
