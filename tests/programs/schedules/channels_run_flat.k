kernel f(x: H * W * 3 * uint8) -> H * W * 3 * uint8:
    return [[x[i, max(j - 1, 0)] ^ x[i, j] for j in range(W)] for i in range(H)]  # plan: flat; interior


kernel tinted(x: H * W * 3 * uint8, tint: 3 * uint8) -> H * W * 3 * uint8:
    return x & tint  # plan: no flat; unrolled


# f(uint8[[[1, 2, 3], [4, 2, 1]]]) -> uint8[[[0, 0, 0], [5, 0, 2]]]
# tinted(uint8[[[1, 2, 3], [4, 2, 1]]], uint8[5, 2, 1]) -> uint8[[[1, 2, 1], [4, 2, 1]]]
# f agrees: H=3 W=47 seed=1
