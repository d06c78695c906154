kernel f(x: ... * N * float32) -> ... * N * int16:
    return int16(x * 2)


# f(float32[[0.4, -1.6, 100]]) -> int16[[0, -3, 200]]
