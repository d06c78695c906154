# Rebuilds a CT slice from its filtered parallel-beam projections, with linear interpolation.
kernel back_project(sinogram: A * D * float32, angles: A * float32, size: int64) -> size * size * float32:
    image = zeros((size, size), float32)
    offsets = arange(size, dtype=float32) - (size - 1) / 2
    for projection, angle in zip(sinogram, angles):
        t = offsets[None, :] * cos(angle) + offsets[:, None] * sin(angle) + (D - 1) / 2
        cell = floor(t).astype(int32)
        share = t - floor(t)
        image += (1 - share) * projection[cell] + share * projection[cell + 1]
    return image * (pi / A)
