def rgba(red, green, blue):
    """A canvas's pixel, from channels between 0 and 1."""
    return uint32(255 * red) | uint32(255 * green) << 8 | uint32(255 * blue) << 16 | 0xFF000000


def wave(t, phase):
    return 0.5 - 0.5 * cos(2 * pi * (t + phase))


kernel julia(x: ... * float32, y: ... * float32, c: complex64, limit: int32) -> ... * uint32:
    """Colours a point by how soon z * z + c carries it away. A row of x and a column of y make a picture."""
    steps = int32(0)
    while steps < limit and x * x + y * y < 256:
        x, y = x * x - y * y + c.real, 2 * x * y + c.imag
        steps += 1
    if steps == limit:
        return rgba(0, 0, 0)
    # How far it overshot gives a fraction of a step, which removes the bands.
    t = sqrt(max(float32(steps) + 2 - log2(log2(x * x + y * y)), 0)) / 17
    glow = min(4 * t, 1)
    return rgba(glow * wave(t, -0.06), glow * wave(t, 0.05), glow * wave(t, 0.19))


kernel levels[T: float](x: ... * N * T) -> ... * N * float32:
    """Stretches the finite values to lie between 0 and 1."""
    low = min(where(isfinite(x), float64(x), inf))
    high = max(where(isfinite(x), float64(x), -inf))
    return float32((float64(x) - low) / (high - low if high > low else 1))


kernel heat(level: ... * float32) -> ... * uint32:
    """Black through red and yellow to white, and blue for what is not finite."""
    if not isfinite(level):
        return rgba(0, 0, 1)
    return rgba(clip(3 * level, 0, 1), clip(3 * level - 1, 0, 1), clip(3 * level - 2, 0, 1))


# The tests make these calls.
# julia(float32[0, 0.5], float32[0], 0, 50) -> uint32[4278190080, 4278190080]
# levels(int16[-2, 0, 6]) -> float32[0, 0.25, 1]
# heat(float32[0, 1, nan]) -> uint32[4278190080, 4294967295, 4294901760]
