SWAPS = [[0, 1], [3, 4], [0, 3], [1, 4], [1, 2], [2, 3], [1, 2]]


kernel median(x: N * uint8) -> (N - 4) * uint8:
    out = empty(N - 4, uint8)
    for i in range(N - 4):  # plan: lanes
        v = [x[i + k] for k in range(5)]  # plan: is in registers
        for a, b in SWAPS:  # plan: unrolled
            v[a], v[b] = min(v[a], v[b]), max(v[a], v[b])
        out[i] = v[2]
    return out


# median(uint8[9, 1, 8, 2, 7, 3, 3]) -> uint8[7, 3, 3]
