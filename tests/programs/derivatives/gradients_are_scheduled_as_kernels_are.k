kernel products(a: M * K * float32, b: K * N * float32, c: M * N * float32) -> (M * K * float32, K * N * float32):
    return vjp(lambda a, b: a @ b, a, b)[1](c)  # plan: tile; no one at a time


def stencil(u):
    return u[2:] * u[:-2] - 2 * u[1:-1]  # plan: interior; no one at a time


kernel gathered(u: N * float32, c: M * float32) -> N * float32:
    return vjp(stencil, u)[1](c)[0]


# products(float32[[1, 2]], float32[[1, 2, 3], [4, 5, 6]], float32[[1, 1, 2]]) -> float32[[9, 21]], float32[[1, 1, 2], [2, 2, 4]]
# gathered(float32[1, 2, 3, 4], float32[1, 10]) -> float32[3, 38, -19, 20]
# gathered agrees: N=67 M=65 seed=1  # CPU only: infinities and NaN
