# The second row's own product is infinite.
kernel f(x: ... * M * N * float32) -> (... * float32, ... * float32):
    return prod(x), prod([v for row in x for v in row])


kernel planes(x: K * M * N * float32) -> K * float32:
    return prod(x, axis=(1, 2))


kernel slope(x: M * N * float32) -> M * N * float32:
    return grad(prod)(x)


# f(float32[[1e-20, 1e-10], [1e20, 1e20]]) ~> float32(1e10), float32(1e10)
# planes(float32[[[1e-20, 1e-10], [1e20, 1e20]], [[1, 2], [3, 4]]]) ~> float32[1e10, 24]
# slope(float32[[1, 0], [3, 4]]) -> float32[[0, 12], [0, 0]]
