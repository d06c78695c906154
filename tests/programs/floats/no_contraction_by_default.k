kernel f(a: ... * float32, c: ... * float32) -> ... * float32:
    return a * a + c


# f(float32[4097], float32[-16785408]) -> float32[0]
