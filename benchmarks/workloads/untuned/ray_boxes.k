# How far each ray goes to the nearest axis-aligned box, by the slab test.
kernel ray_boxes(
    origins: N * 3 * float32, directions: N * 3 * float32, low: M * 3 * float32, high: M * 3 * float32, limit: float32
) -> N * float32:
    inverse = 1 / directions[:, None]
    t0 = (low - origins[:, None]) * inverse
    t1 = (high - origins[:, None]) * inverse
    near = maximum(minimum(t0, t1).max(axis=2), 0)
    far = maximum(t0, t1).min(axis=2)
    return where(near <= far, near, limit).min(axis=1)
