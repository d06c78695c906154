kernel leaky(x: ... * float32, slope: float32 = 0.25, shift: int8 = -1) -> ... * float32:
    return (x if x > 0 else slope * x) + shift


kernel f(x: N * float32) -> (N * float32, N * float32):
    return leaky(x), leaky(x, shift=0)


# f(float32[-4, 3]) -> float32[-2, 2], float32[-1, 3]
