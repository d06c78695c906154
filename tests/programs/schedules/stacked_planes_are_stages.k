kernel f(x: 2 * H * W * int32) -> 2 * H * (W - 1) * int32:
    flux = stack((x[0] * x[1], x[0] - x[1]))  # plan: planes; is inlined
    return x[:, :, 1:] + flux[:, :, 1:] - flux[:, :, :-1]


# f(int32[[[1, 2, 4]], [[3, 5, 6]]]) -> int32[[[9, 18]], [[4, 7]]]
# f agrees: H=3 W=21 seed=1
