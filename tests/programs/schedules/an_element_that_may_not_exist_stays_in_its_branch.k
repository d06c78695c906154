kernel f(x: N * float32, at: int64) -> 2 * float32:
    out = zeros(2, float32)
    for v in x:
        if v > 0:
            out[at] += v  # raises
    return out


# f(float32[1, -1, 2], int64(1)) -> float32[0, 3]
# f(float32[-1, -1], int64(1000000000)) -> float32[0, 0]
# f(float32[-1, 1], int64(2)) -> Index
