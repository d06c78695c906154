kernel f(x: N * int32) -> (int32, int64):
    spread = max(x) - min(x)  # plan: merged
    return spread, sum(x * spread)  # plan: no merged


# f(int32[3, -1, 2]) -> int32(4), int64(16)
