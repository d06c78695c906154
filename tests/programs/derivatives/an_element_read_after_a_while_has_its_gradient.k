def g(b, m):
    turns = 0
    while turns < 1:
        turns += 1
        b = m[0] * 2
    return m[1, 1] + sum(m @ b)


kernel f(b: N * float64, m: N * N * float64) -> N * N * float64:
    return grad(g, 1)(b, m)


# f(float64[1, 2], float64[[1, 2], [3, 4]]) -> float64[[10, 16], [2, 5]]
