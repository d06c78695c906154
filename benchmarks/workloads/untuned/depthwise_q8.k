# A quantised 3 x 3 depthwise convolution, channels last, with a fixed-point scale for each channel and a ReLU.
kernel depthwise_q8(
    x: H * W * C * int8, taps: 3 * 3 * C * int8, bias: C * int32, scale: C * int32
) -> (H - 2) * (W - 2) * C * int8:
    total = zeros((H - 2, W - 2, C), int32) + bias
    for i in range(3):
        for j in range(3):
            total += x[i : i + H - 2, j : j + W - 2].astype(int32) * taps[i, j]
    return clip((total * scale + (1 << 19)) >> 20, 0, 127).astype(int8)
