kernel twice(x: float32) -> float32:
    r = [x, x]
    m = [r, r]
    m[0][0] = 1.0  # error: another name or place
    return m[1][0]


kernel written(x: float32) -> float32:
    r = [x, x]
    m = [r for _ in range(3)]
    r[0] = 1.0
    return m[1][0]  # error: written through another name


kernel stored(x: float32) -> float32:
    m = [[0.0, 0.0], [0.0, 0.0]]
    m[0] = m[1]
    m[0][0] = x  # error: another name or place
    return m[1][0]
