kernel offsets(x: N * uint8) -> N * float32:
    best = float32(-inf)
    for v in x:
        best = __builtins__.max(best, v)
    return x - best  # warning: may wrap


# offsets(uint8[1, 3]) -> float32[254.0, 0.0]
