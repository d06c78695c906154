kernel doubled(x: N * uint8) -> (2 * N - 1) * uint8:
    return [x[j // 2] for j in range(2 * N - 1)]  # plan: phases: 2


kernel nibbles(x: N * uint8) -> (2 * N) * uint8:
    return [x[j >> 1] >> uint8(4 * (j & 1)) & 15 for j in range(2 * N)]  # plan: phases: 2


kernel tinted(x: N * uint8, tint: M * 3 * uint8) -> N * 3 * uint8:
    return [x[j] + tint[(j + 1) // 2 % M] for j in range(N)]


# doubled(uint8[1, 2, 3]) -> uint8[1, 1, 2, 2, 3]
# nibbles(uint8[33, 67]) -> uint8[1, 2, 3, 4]
# tinted(uint8[1, 2, 3], uint8[[10, 20, 30], [40, 50, 60]]) -> uint8[[11, 21, 31], [42, 52, 62], [43, 53, 63]]
# doubled agrees: N=75 seed=1
# nibbles agrees: N=75 seed=1
# tinted agrees: N=75 M=50 seed=1
