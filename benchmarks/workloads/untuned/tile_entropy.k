# The entropy in bits of the grey levels in each 64 x 64 tile.
kernel tile_entropy(image: H * W * uint8) -> (H // 64) * (W // 64) * float64:
    out = empty((H // 64, W // 64))
    for i in range(H // 64):
        for j in range(W // 64):
            tile = image[64 * i : 64 * i + 64, 64 * j : 64 * j + 64]
            counts = bincount(tile.ravel(), minlength=256)
            p = counts[counts > 0] / tile.size
            out[i, j] = -sum(p * log2(p))
    return out
