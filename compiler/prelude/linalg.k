# Linear algebra. Each function takes stacks of matrices too.

Eigenpairs = namedtuple("Eigenpairs", "eigenvalues, eigenvectors")
Factors = namedtuple("Factors", "Q, R")
LogDeterminant = namedtuple("LogDeterminant", "sign, logabsdet")


def on_matrices(f, a):
    assert a.ndim >= 2, "a matrix has at least 2 dimensions"
    return stacked(f(as_float(a[at])) for at in a.shape[:-2])


def several_on_matrices(f, a, count):
    """The same for a function that gives a tuple."""
    return f(as_float(a)) if a.ndim == 2 else tuple(on_matrices(lambda m: f(m)[k], a) for k in range(count))


def require_square(a):
    assert a.ndim >= 2 and a.shape[-1] == a.shape[-2], "the matrix must be square"


def np_linalg_norm(x, ord, axis, keepdims):
    count = len(normal_axes(axis, x.ndim))
    if ord is None and axis is None or count == 1:
        return linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
    assert count == 2, "a norm is of vectors or of matrices, so it is along one axis or two"
    norms = linalg.matrix_norm(moveaxis(x, normal_axes(axis, x.ndim), (-2, -1)), ord="fro" if ord is None else ord)
    return with_kept_axes(norms, x, axis, keepdims)


def np_linalg_vector_norm(x, axis, keepdims, ord):
    assert not isinstance(ord, str), "the order of a vector's norm is a number"
    x = as_float(x)
    if ord == 2:
        return sqrt(sum(abs_squared(x), axis, keepdims=keepdims))
    sizes = abs(x)
    if abs(ord) == inf:
        return amax(sizes, axis, keepdims=keepdims, initial=0) if ord > 0 else amin(sizes, axis, keepdims=keepdims)
    if ord == 0 or ord == 1:
        return sum(sizes if ord == 1 else sizes.dtype(sizes != 0), axis, keepdims=keepdims)
    return sum(sizes ** float(ord), axis, keepdims=keepdims) ** (1 / float(ord))


def np_linalg_matrix_norm(x, keepdims, ord):
    assert x.ndim >= 2, "a matrix has at least 2 dimensions"
    if ord == "fro":
        return linalg.vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord == "nuc":
        return with_kept_axes(sum(linalg.svdvals(x), -1), x, (-2, -1), keepdims)
    assert ord in (1, -1, 2, -2, inf, -inf), "the order of a matrix norm is 'fro', 'nuc', or plus or minus 1, 2 or inf"
    sizes = abs(as_float(x))
    sums = sum(sizes, -2) if abs(ord) == 1 else linalg.svdvals(x) if abs(ord) == 2 else sum(sizes, -1)
    return with_kept_axes(amax(sums, -1, initial=0) if ord > 0 else amin(sums, -1), x, (-2, -1), keepdims)


def eliminated(a):
    """L below the diagonal and U from it on, of the rows in some order, and that order's sign."""
    lu, order, sign = copy(a), arange(len(a)), 1
    for k in range(len(a)):
        best = k + int(argmax(abs(lu[k:, k].real) + abs(lu[k:, k].imag) if is_complex(a) else abs(lu[k:, k])))
        if best != k:
            lu[k], lu[best] = copy(lu[best]), copy(lu[k])
            order[k], order[best], sign = order[best], order[k], -1 if sign > 0 else 1
        pivot = lu[k, k]
        if pivot != 0:
            column, row = lu[k + 1 :, k] / pivot, copy(lu[k, k + 1 :])
            lu[k + 1 :, k] = column
            lu[k + 1 :, k + 1 :] -= column[:, None] * row
    return lu, order, sign


def solution(a, b):
    T = result_type(a, as_float(b))
    lu, order, _ = eliminated(cast(a, T))
    assert all(diagonal(lu) != 0), "the matrix is singular"
    x = array(b[order], T)
    for i in range(len(a)):
        x[i] -= lu[i, :i] @ x[:i]
    for i in reversed(range(len(a))):
        x[i] = (x[i] - lu[i, i + 1 :] @ x[i + 1 :]) / lu[i, i]
    return x


def np_linalg_solve(a, b):
    require_square(a)
    assert a.shape[-1] == b.shape[0 if b.ndim == 1 else -2], "the right-hand side has another number of rows"
    if b.ndim <= 2:
        return on_matrices(lambda m: solution(m, b), a)
    outer = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = broadcast_to(as_float(a), outer + a.shape[-2:]), broadcast_to(b, outer + b.shape[-2:])
    return stacked(solution(a[at], b[at]) for at in outer)


def np_linalg_inv(a):
    require_square(a)
    return on_matrices(lambda m: solution(m, eye(len(m), dtype=m.dtype)), a)


def np_linalg_det(a):
    require_square(a)
    return on_matrices(determinant, a)


def determinant(a):
    lu, _, sign = eliminated(a)
    return sign * prod(diagonal(lu))


def np_linalg_slogdet(a):
    require_square(a)
    return LogDeterminant(*several_on_matrices(log_determinant, a, 2))


def log_determinant(a):
    lu, _, sign = eliminated(a)
    sizes = abs(diagonal(lu))
    return sign * prod(diagonal(lu) / sizes) if all(sizes != 0) else a.dtype(0), sum(log(sizes))


def np_linalg_cholesky(a, upper):
    if upper:
        return matrix_transpose(linalg.cholesky(matrix_transpose(a)))
    require_square(a)
    return on_matrices(lower_root, a)


def lower_root(a):
    root = zeros_like(a)
    for j in range(len(a)):
        column = a[j:, j] - root[j:, :j] @ conj(root[j, :j])
        assert column[0].real > 0, "the matrix is not positive definite"
        pivot = sqrt(column[0].real)
        root[j:, j] = column / pivot
        root[j, j] = pivot
    return root


def np_linalg_qr(a, mode):
    if mode == "r":
        return on_matrices(lambda m: triu(reflected(m)[0][: min(m.shape[0], m.shape[1])]), a)
    return Factors(*several_on_matrices(lambda m: q_and_r(m, mode == "complete"), a, 2))


def reflected(a):
    """R, with the vectors of Householder's reflections below it, and their factors. The signs are LAPACK's."""
    r, factors = copy(a), zeros(min(a.shape[0], a.shape[1]), a.dtype)
    for k in range(len(factors)):
        head = r[k, k]
        if any(r[k + 1 :, k] != 0) or head.imag != 0:
            scale = amax(abs(r[k:, k]))
            top = -copysign(scale * sqrt(sum(abs_squared(r[k:, k] / scale))), head.real)
            factors[k] = (top - head) / top
            r[k + 1 :, k] /= head - top
            r[k, k] = top
            reflect(r[k:, k + 1 :], copy(r[k:, k]), conj(factors[k]))
    return r, factors


def reflect(block, column, factor):
    """The reflection's vector is the column, with 1 for its first element."""
    v = where(arange(len(column)) == 0, 1, column)
    weights = factor * (conj(v) @ block)
    block -= v[:, None] * weights


def q_and_r(a, is_complete):
    r, factors = reflected(a)
    kept = len(a) if is_complete else len(factors)
    q = eye(len(a), kept, dtype=a.dtype)
    for k in reversed(range(len(factors))):
        reflect(q[k:, k:], r[k:, k], factors[k])
    return q, triu(r[:kept])


def np_linalg_eigh(a, UPLO):
    require_square(a)
    return Eigenpairs(*several_on_matrices(lambda m: eigenpairs(m if UPLO == "L" else conj(m.T), True), a, 2))


def np_linalg_eigvalsh(a, UPLO):
    require_square(a)
    return on_matrices(lambda m: eigenpairs(m if UPLO == "L" else conj(m.T), False)[0], a)


def eigenpairs(lower, wants_vectors):
    """Jacobi's method, which rotates each pair of axes in turn until nothing is left off the diagonal."""
    n = len(lower)
    a, vectors = tril(lower) + conj(tril(lower, -1).T), eye(n if wants_vectors else 0, dtype=lower.dtype)
    assert all(isfinite(a)), "the eigenvalues of a matrix with an infinity or a NaN do not converge"
    floor = amax(abs(a), initial=0) * finfo(a).eps ** 2
    for sweep in range(61):
        assert sweep < 60, "the eigenvalues did not converge"
        is_diagonal = True
        for p in range(n):
            for q in range(p + 1, n):
                size, first, second = abs(a[p, q]), a[p, p].real, a[q, q].real
                if size > max(floor, finfo(a).eps * sqrt(abs(first)) * sqrt(abs(second)) / 4):
                    c, s, shift = rotation(first, second, a[p, q])
                    is_diagonal = False
                    rotate(a, p, q, c, s)
                    rotate(a.T, p, q, c, conj(s))
                    a[p, p], a[q, q], a[p, q], a[q, p] = first - shift, second + shift, 0, 0
                    if wants_vectors:
                        rotate(vectors.T, p, q, c, conj(s))
        if is_diagonal:
            break
    values = copy(diagonal(a).real)
    order = argsort(values)
    return values[order], vectors[:, order] if wants_vectors else vectors


def rotation(first, second, corner):
    """The cosine and sine that make a Hermitian matrix of 2 rows diagonal, and how far they move its diagonal."""
    ratio = (second - first) / (2 * abs(corner))
    tangent = copysign(1, ratio) / (abs(ratio) + hypot(1, ratio))
    c = 1 / hypot(1, tangent)
    return c, tangent * c * (corner / abs(corner)), tangent * abs(corner)


def rotate(a, p, q, c, s):
    for k in range(a.shape[1]):
        a[p, k], a[q, k] = c * a[p, k] - s * a[q, k], conj(s) * a[p, k] + c * a[q, k]


def np_linalg_matrix_power(a, n):
    assert is_inexact(a) or as_index(n) >= 0, "a negative power needs a matrix of floats"
    require_square(a)
    base = linalg.inv(a) if is_inexact(a) and as_index(n) < 0 else copy(a)
    result, left = copy(broadcast_to(eye(a.shape[-1], dtype=base.dtype), a.shape)), abs(int64(n))
    while left > 0:
        if left & 1:
            result = result @ base
        left >>= 1
        if left > 0:
            base = base @ base
    return result


def np_linalg_diagonal(x, offset):
    return diagonal(x, offset, -2, -1)


def np_linalg_trace(x, offset, dtype):
    return trace(x, offset, -2, -1, dtype)
