kernel rolled(x: N * int32) -> N * int32:
    total = 2 * x  # plan: is in registers
    for k in range(1, 4):  # plan: unrolled
        total += k * roll(x, k)
    return total - x


kernel steps(x: N * int32) -> N * int32:
    y = copy(x)
    for k in range(3):  # plan: no unrolled
        y[1:] += y[:-1]
    return y


# rolled(int32[1, 0, 0, 0, 10]) -> int32[11, 21, 32, 3, 10]
# steps(int32[1, 0, 0, 0, 0]) -> int32[1, 3, 3, 1, 0]
# rolled agrees: N=75 seed=1
