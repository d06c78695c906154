def root(x):
    return where(x > 0, sqrt(x), 0)


kernel chosen(x: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return grad(root)(x), jvp(root, (x,), (1.0,))[1], grad(lambda x: sqrt(x) if x > 0 else x)(x)


def stored(x):
    roots = sqrt(x)
    roots[0] = 1
    return sum(where(x > 0, roots, 0)) + sum(roots[2:])


kernel in_memory(x: N * float32) -> N * float32:
    return grad(stored)(x)


kernel masked_rows(x: M * K * float32, w: K * N * float32) -> K * N * float32:
    return grad(lambda w: sum(where(isnan(x[:, :1]), 0, x @ w)))(w)


# chosen(float32[4, 0, -1]) -> float32[0.25, 0, 0], float32[0.25, 0, 0], float32[0.25, 1, 1]
# in_memory(float32[-1, -1, 4]) -> float32[0, 0, 0.5]
# masked_rows(float32[[1, 2], [nan, inf]], float32[[1, 2], [3, 4]]) -> float32[[1, 1], [2, 2]]
