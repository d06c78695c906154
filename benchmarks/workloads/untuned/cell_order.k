def spread(v):
    v = (v | v << 8) & 0x0300F00F
    v = (v | v << 4) & 0x030C30C3
    return (v | v << 2) & 0x09249249


# The order of particles in the unit cube along a Morton curve of 32 x 32 x 32 cells, by a counting sort.
kernel cell_order(position: N * 3 * float32) -> N * int32:
    cell = clip((position * 32).astype(int32), 0, 31)
    key = spread(cell[:, 0]) | spread(cell[:, 1]) << 1 | spread(cell[:, 2]) << 2
    counts = bincount(key, minlength=32**3)
    slot = cumsum(counts) - counts
    order = empty(N, int32)
    for i in range(N):
        order[slot[key[i]]] = i
        slot[key[i]] += 1
    return order
