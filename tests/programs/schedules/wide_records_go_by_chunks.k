# Records of more than four words are moved in transposed chunks, and a pass for each channel joins the others.


kernel prefixes[T: float32 | int64](x: N * 9 * T) -> N * 9 * T:
    y = empty((N, 9), T)
    for i in range(N):  # plan: lanes
        total = T(0)
        for k in tuple(range(9)):
            total += x[i, k]
            y[i, k] = total
    return y


kernel channels(x: H * W * 5 * uint8) -> H * W * 4 * int32:
    y = empty((H, W, 4), int32)  # plan: registers
    for k in range(4):
        y[:, :, k] = int32(x[:, :, k]) << 2 | (x[:, :, 4] >> 2 * k) & 3
    return y * 3


# prefixes(float32[[1, 2, 3, 4, 5, 6, 7, 8, 9]]) -> float32[[1, 3, 6, 10, 15, 21, 28, 36, 45]]
# prefixes agrees: N=75 seed=1
# channels(uint8[[[1, 2, 3, 4, 228]]]) -> int32[[[12, 27, 42, 57]]]
# channels agrees: H=3 W=70 seed=1
