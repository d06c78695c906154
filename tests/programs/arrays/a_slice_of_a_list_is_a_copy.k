kernel f(x: float32) -> (float32, float32, float32):
    r = [x, x]
    m = [r[:] for _ in range(3)]
    m[0][0] = 1.0
    return m[0][0], m[1][0], r[0]


# f(float32(5)) -> float32(1.0), float32(5.0), float32(5.0)
