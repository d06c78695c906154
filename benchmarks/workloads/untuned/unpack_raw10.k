# A camera's packed 10-bit pixels, four in five bytes, less the black level and times a Q8 gain.
kernel unpack_raw10(packed: H * B * uint8, black: int32, gain: int32) -> H * (B // 5 * 4) * uint16:
    groups = packed.reshape(H, B // 5, 5).astype(int32)
    pixels = empty((H, B // 5, 4), int32)
    for k in range(4):
        pixels[:, :, k] = groups[:, :, k] << 2 | (groups[:, :, 4] >> 2 * k) & 3
    scaled = ((pixels - black) * gain + 128) >> 8
    return clip(scaled, 0, 1023).astype(uint16).reshape(H, -1)
