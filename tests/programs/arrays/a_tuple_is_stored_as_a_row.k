kernel f(a: float64, v: 2 * float32) -> 4 * 2 * float64:
    y = zeros((4, 2))
    y[0] = a, 1
    y[1:3] = v, (a, -a)
    y[:2] = y[1], y[0]
    y[3] = y[2, 1], y[2, 0]
    return y


# f(float64(5), float32[2, 3]) -> float64[[2, 3], [5, 1], [5, -5], [-5, 5]]
