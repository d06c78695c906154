# PNG's Paeth filter: each byte of an RGB image, less the neighbour that predicts it best.
kernel paeth_filter(image: H * W * 3 * uint8) -> H * W * 3 * uint8:
    padded = pad(image, ((1, 0), (1, 0), (0, 0))).astype(int16)
    left, above, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    guess = left + above - corner
    to_left, to_above, to_corner = abs(guess - left), abs(guess - above), abs(guess - corner)
    nearest = where((to_left <= to_above) & (to_left <= to_corner), left, where(to_above <= to_corner, above, corner))
    return (image - nearest).astype(uint8)
