def g(s, a, m):
    while s:
        if s > 0.5:
            return a + 0
        a = diagonal(m[:, ::-1])
        s += 0.5
    return s * a


kernel f(s: float64, a: N * float64, m: N * N * float64) -> (float64, N * float64, N * N * float64):
    return vjp(g, s, a, m)[1](a)


# f(0.75, float64[1, 2], float64[[1, 2], [3, 4]]) -> float64(0), float64[1, 2], float64[[0, 0], [0, 0]]
# f(0.25, float64[1, 2], float64[[1, 2], [3, 4]]) -> float64(0), float64[0, 0], float64[[0, 1], [2, 0]]
# f(0.0, float64[1, 2], float64[[1, 2], [3, 4]]) -> float64(5), float64[0, 0], float64[[0, 0], [0, 0]]
