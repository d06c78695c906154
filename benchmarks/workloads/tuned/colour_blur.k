def at(x, i, j):
    return uint16(x[clip(i, 0, x.shape[0] - 1), clip(j, 0, x.shape[1] - 1)])


def across(x, i, j):
    return at(x, i, j - 1) + 2 * at(x, i, j) + at(x, i, j + 1)


kernel colour_blur(x: H * W * 3 * uint8) -> H * W * 3 * uint8:
    """A 3 x 3 Gaussian that repeats the edges."""
    return [
        [uint8((across(x, i - 1, j) + 2 * across(x, i, j) + across(x, i + 1, j) + 8) >> 4) for j in range(W)]
        for i in range(H)
    ]
