# Lays an RGBA image with straight alpha over an RGB one, with exact rounding.
kernel alpha_over(top: H * W * 4 * uint8, bottom: H * W * 3 * uint8) -> H * W * 3 * uint8:
    alpha = top[:, :, 3:4].astype(uint16)
    mixed = top[:, :, :3] * alpha + bottom * (255 - alpha)
    return ((mixed + 127) // 255).astype(uint8)
