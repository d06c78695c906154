# The distance to the nearest zero pixel, in city blocks, by a pass down and a pass up.
kernel chamfer(mask: H * W * uint8) -> H * W * float32:
    d = where(mask == 0, float32(0), float32(H + W))
    for i in range(H):
        for j in range(W):
            if i > 0:
                d[i, j] = min(d[i, j], d[i - 1, j] + 1)
            if j > 0:
                d[i, j] = min(d[i, j], d[i, j - 1] + 1)
    for i in range(H - 1, -1, -1):
        for j in range(W - 1, -1, -1):
            if i < H - 1:
                d[i, j] = min(d[i, j], d[i + 1, j] + 1)
            if j < W - 1:
                d[i, j] = min(d[i, j], d[i, j + 1] + 1)
    return d
