# A video encoder's 4 x 4 integer transform of the residual, then its quantiser.
CORE = array([[1, 1, 1, 1], [2, 1, -1, -2], [1, -1, -1, 1], [1, -2, 2, -1]], int32)


kernel block_dct(frame: H * W * uint8, predicted: H * W * uint8, scale: 4 * 4 * int32) -> H * W * int16:
    out = empty((H, W), int16)
    for i in range(0, H, 4):
        for j in range(0, W, 4):
            residual = int32(frame[i : i + 4, j : j + 4]) - predicted[i : i + 4, j : j + 4]
            c = CORE @ residual @ CORE.T
            out[i : i + 4, j : j + 4] = int16(sign(c) * ((abs(c) * scale + (1 << 18) // 3) >> 18))
    return out
