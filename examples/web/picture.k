def byte(channel):
    return uint32(255 * channel + 0.5)


def rgba(red, green, blue, opacity=1):
    """A canvas's pixel, from channels between 0 and 1."""
    return byte(red) | byte(green) << 8 | byte(blue) << 16 | byte(opacity) << 24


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


kernel reals(x: ... * float64) -> ... * float64:
    return x


kernel reals(x: ... * complex128) -> ... * float64:
    return abs(x)


kernel survey(
    x: N * float64, first: int64, length: int64, low: inout B * float64, high: inout B * float64, odd: inout B * float64
):
    """Of an array that is cut into B bins, takes in the piece from `first` on. `odd` counts what is not finite."""
    for i in range(N):
        at = int64((first + i + 0.5) * (B / length))
        if isfinite(x[i]):
            low[at] = min(low[at], x[i])
            high[at] = max(high[at], x[i])
        else:
            odd[at] += 1


kernel levels(x: ... * float64, low: float64, high: float64) -> ... * float32:
    """Takes `low` to 0 and `high` to 1. Dividing first keeps their difference finite."""
    scale = max(abs(low), abs(high))
    if not isfinite(x):
        return nan
    return float32((x / scale - low / scale) / (high / scale - low / scale) if high > low else 0.5)


ODD = rgba(0, 0.5, 1)


kernel heat(level: ... * float32) -> ... * uint32:
    """Black through red and yellow to white."""
    if not isfinite(level):
        return ODD
    return rgba(clip(3 * level, 0, 1), clip(3 * level - 1, 0, 1), clip(3 * level - 2, 0, 1))


kernel colour(pixel: ... * C * float32) -> ... * uint32:
    """From red, green, blue and perhaps opacity."""
    if not all(isfinite(pixel)):
        return ODD
    return rgba(pixel[0], pixel[1], pixel[2], pixel[3] if C > 3 else 1)


kernel plot(level: ... * float32, low: ... * float32, high: ... * float32, odd: ... * bool) -> ... * uint32:
    """A line that runs from `low` to `high` in each column. A column of levels makes a picture."""
    if low - 0.003 <= level <= high + 0.003:
        return rgba(0.94, 0.7, 0.35)
    return ODD if odd else rgba(0, 0, 0)


# The tests make these calls.
# julia(float32[0, 0.5], float32[0], 0, 50) -> uint32[4278190080, 4278190080]
# reals(complex128[3+4j]) -> float64[5]
# survey(float64[2, nan, -1], 1, 4, float64[5, inf], float64[5, -inf], float64[0, 0]) -> float64[2, -1], float64[5, -1], float64[0, 1]
# levels(float64[-1e308, 0, 1e308, inf], -1e308, 1e308) -> float32[0, 0.5, 1, nan]
# heat(float32[0, 1, nan]) -> uint32[4278190080, 4294967295, 4294934528]
# colour(float32[[1, 0, 0], [0, nan, 0]]) -> uint32[4278190335, 4294934528]
# plot(float32[0, 0.5, 1], 0.25, 0.75, bool[False, True, True]) -> uint32[4278190080, 4284068848, 4294934528]
