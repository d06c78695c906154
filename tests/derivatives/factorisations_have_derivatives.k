from _checks import check


def upright(vectors):
    return vectors * sign(vectors[0])


kernel solved(a: N * N * float64) -> bool:
    check(lambda a: linalg.solve(a, a[0]) + linalg.cholesky(a @ a.T)[-1], a)
    return True


kernel determinant(a: N * N * float64) -> bool:
    check(linalg.det, a)
    return True


kernel eigenvectors(a: N * N * float64) -> bool:
    check(lambda a: upright(linalg.eigh(a)[1]) ** 2 * linalg.eigvalsh(a), a)
    return True


# solved(float64[[2.3, 0.4, -0.7], [0.1, 1.9, 0.6], [-0.5, 0.8, 3.1]]) -> bool(True)
# determinant(float64[[2.3, 0.4, -0.7], [0.1, 1.9, 0.6], [-0.5, 0.8, 3.1]]) -> bool(True)
# determinant(float64[[0, 1], [0, 2]]) -> bool(True)
# eigenvectors(float64[[2.3, 0.4, -0.7], [0.1, 1.9, 0.6], [-0.5, 0.8, 3.1]]) -> bool(True)
