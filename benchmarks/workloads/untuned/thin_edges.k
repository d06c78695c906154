# The first half of Canny's detector: Sobel gradients, kept only where they peak across the edge.
kernel thin_edges(image: H * W * uint8) -> (H - 4) * (W - 4) * int16:
    x = image.astype(int16)
    across, down = x[:, 2:] - x[:, :-2], x[2:] - x[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    m = abs(gx) + abs(gy)
    gx, gy = gx[1:-1, 1:-1], gy[1:-1, 1:-1]
    falling = maximum(m[:-2, :-2], m[2:, 2:])
    rising = maximum(m[:-2, 2:], m[2:, :-2])
    rival = where((gx ^ gy) < 0, rising, falling)
    rival = where(12 * abs(gy) < 5 * abs(gx), maximum(m[1:-1, :-2], m[1:-1, 2:]), rival)
    rival = where(12 * abs(gx) < 5 * abs(gy), maximum(m[:-2, 1:-1], m[2:, 1:-1]), rival)
    return where(m[1:-1, 1:-1] >= rival, m[1:-1, 1:-1], 0)
