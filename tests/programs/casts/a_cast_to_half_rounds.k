kernel f(x: ... * float32) -> ... * float32:
    return float16(x) + 0.25


# f(float32[2049, 2051]) -> float32[2048.25, 2052.25]
