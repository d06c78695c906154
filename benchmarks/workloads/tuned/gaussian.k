def taps(a, b, c, d, e):
    return a + e + 4 * (b + d) + 6 * c


kernel gaussian(image: H * W * uint8) -> (H - 4) * (W - 4) * uint8:
    x = uint16(image)
    y = taps(x[:, :-4], x[:, 1:-3], x[:, 2:-2], x[:, 3:-1], x[:, 4:])
    return uint8((taps(y[:-4], y[1:-3], y[2:-2], y[3:-1], y[4:]) + 128) >> 8)
