kernel f(p: N * 2 * int32) -> N * 3 * int32:
    out = zeros((N, 3), int32)  # plan: is in registers
    out[:, 0] = p[:, 1]
    out[:, 2] = p[:, 0] + out[:, 0]  # plan: joined
    return out * out[:, :1]


# f(int32[[1, 2], [3, 4]]) -> int32[[4, 0, 6], [16, 0, 28]]
# f agrees: N=70 seed=1


kernel shifted(p: N * int32) -> N * int32:
    out = copy(p)
    out[:] += out[::-1]  # plan: no joined
    return out


# shifted(int32[1, 2, 4]) -> int32[5, 4, 5]
