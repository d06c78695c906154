kernel f(x: ... * N * uint8) -> ... * int32:
    counts = zeros(256, int32)
    for v in x:
        counts[v] += 1
    return max(counts)


# f(uint8[[1, 1, 255], [1, 2, 3], [9, 9, 9]]) -> int32[2, 1, 3]
