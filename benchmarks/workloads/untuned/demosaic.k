# Bilinear demosaicing of a GRBG Bayer image, without its border.
kernel demosaic(raw: H * W * uint16) -> (H - 2) * (W - 2) * 3 * uint16:
    x = raw.astype(int32)
    centre = x[1:-1, 1:-1]
    beside = x[1:-1, :-2] + x[1:-1, 2:]
    upright = x[:-2, 1:-1] + x[2:, 1:-1]
    corners = x[:-2, :-2] + x[:-2, 2:] + x[2:, :-2] + x[2:, 2:]
    row, column = (beside + 1) >> 1, (upright + 1) >> 1
    plus, diagonal = (beside + upright + 2) >> 2, (corners + 2) >> 2
    rgb = empty((H - 2, W - 2, 3), uint16)
    for i, j, colours in (
        (0, 0, (column, centre, row)),
        (0, 1, (diagonal, plus, centre)),
        (1, 0, (centre, plus, diagonal)),
        (1, 1, (row, centre, column)),
    ):
        for c, plane in enumerate(colours):
            rgb[i::2, j::2, c] = plane[i::2, j::2].astype(uint16)
    return rgb
