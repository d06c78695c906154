def g(b, m):
    b = copy(b)
    b[:1] += (exp(b) @ m)[1:]
    return sum(m @ b)


kernel f(b: N * float64, m: N * N * float64) -> N * N * float64:
    return jvp(grad(g, 1), (b, m), (b + 1, 0 * m))[1]


# f(float64[0, 0], float64[[1, 2], [3, 4]]) -> float64[[7, 5], [7, 5]]
