# Compresses each 4 x 4 block of a texture to two end points and sixteen 3-bit indices.
kernel bc4_encode(image: H * W * uint8) -> (H // 4) * (W // 4) * uint64:
    out = empty((H // 4, W // 4), uint64)
    for i in range(H // 4):
        for j in range(W // 4):
            block = image[4 * i : 4 * i + 4, 4 * j : 4 * j + 4].astype(int32)
            low, high = block.min(), block.max()
            scale = (7 << 16) // max(high - low, 1)
            word = uint64(high | low << 8)
            for y in range(4):
                for x in range(4):
                    level = ((high - block[y, x]) * scale + (1 << 15)) >> 16
                    code = 0 if level == 0 else 1 if level == 7 else level + 1
                    word |= uint64(code) << (16 + 3 * (4 * y + x))
            out[i, j] = word
    return out
