# Linear algebra. Each function takes stacks of matrices too.

Eigenpairs = namedtuple("Eigenpairs", "eigenvalues, eigenvectors")
Factors = namedtuple("Factors", "Q, R")
LogDeterminant = namedtuple("LogDeterminant", "sign, logabsdet")

# The rows that a factorisation finishes between two matrix products.
PANEL = 32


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


def eliminate(m):
    """Makes the leading square upper triangular, but for what it leaves below the diagonal, and gives the sign of the
    order that it puts the rows in. The rows below a panel wait until that is done, and then take one product."""
    n, sign = len(m), 1
    lower = empty((min(n, PANEL), n), m.dtype)
    for start in range(0, n, PANEL):
        end = min(start + PANEL, n)
        for k in range(start, end):
            column = m[k:, k] - m[start:k, k] @ lower[: k - start, k:]
            best = int(argmax(abs(column.real) + abs(column.imag) if is_complex(m) else abs(column)))
            pivot = column[best]
            lower[k - start, k:] = column / (1 if pivot == 0 else pivot)
            row = m[k + best, k:] - lower[: k - start, k + best] @ m[start:k, k:]
            for j in range(k, m.shape[1]):
                m[k + best, j], m[k, j] = m[k, j], row[j - k]
            for j in range(k - start + 1):
                lower[j, k + best] = lower[j, k]
            m[k, k], sign = pivot, sign if best == 0 else -1 if sign > 0 else 1
        upper = copy(m[start:end, end:])
        m[end:, end:] -= lower[: end - start, end:].T @ upper
    return sign


def solution(a, b):
    n, T = len(a), result_type(a, as_float(b))
    m = empty((n, n + (1 if b.ndim == 1 else b.shape[1])), T)
    x = empty(b.shape, T)
    m[:, :n], m[:, n:] = a, b[:, None] if b.ndim == 1 else b
    eliminate(m)
    assert all(diagonal(m) != 0), "the matrix is singular"
    for start in reversed(range(0, n, PANEL)):
        end = min(start + PANEL, n) if b.ndim > 1 else n
        block = m[start:end, n:] - m[start:end, end:n] @ x[end:] if b.ndim > 1 else m[start:, n]
        for i in reversed(range(start, min(start + PANEL, n))):
            x[i] = (block[i - start] - m[i, i + 1 : end] @ x[i + 1 : end]) / m[i, i]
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
    upper = copy(a)
    sign = eliminate(upper)
    return sign * prod(diagonal(upper))


def np_linalg_slogdet(a):
    require_square(a)
    return LogDeterminant(*several_on_matrices(log_determinant, a, 2))


def log_determinant(a):
    upper = copy(a)
    sign = eliminate(upper)
    sizes = abs(diagonal(upper))
    return sign * prod(diagonal(upper) / sizes) if all(sizes != 0) else a.dtype(0), sum(log(sizes))


def np_linalg_cholesky(a, upper):
    if upper:
        return matrix_transpose(linalg.cholesky(matrix_transpose(a)))
    require_square(a)
    return on_matrices(lower_root, a)


def lower_root(a):
    """It is made as its transpose, whose rows are what each step reads and writes."""
    n, root = len(a), zeros_like(a)
    for start in range(0, n, 2 * PANEL):
        end = min(start + 2 * PANEL, n)
        block = a[start:, start:end].T - conj(root[:start, start:end].T) @ root[:start, start:]
        for k in range(start, end):
            row = block[k - start, k - start :] - conj(root[start:k, k]) @ root[start:k, k:]
            assert row[0].real > 0, "the matrix is not positive definite"
            pivot = sqrt(row[0].real)
            root[k, k:] = row / pivot
            root[k, k] = pivot
    return root.T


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
    # NumPy's first power is the array itself.
    if is_constant(n) and n == 1:
        return a
    base = linalg.inv(a) if is_inexact(a) and as_index(n) < 0 else copy(a)
    result, left = copy(broadcast_to(eye(a.shape[-1], dtype=base.dtype), a.shape)), abs(int64(n))
    while left > 0:
        if left & 1:
            result = result @ base
        left >>= 1
        if left > 0:
            base = base @ base
    return result if is_constant(n) else as_view(result, a)


def np_linalg_diagonal(x, offset):
    return diagonal(x, offset, -2, -1)


def np_linalg_trace(x, offset, dtype):
    return trace(x, offset, -2, -1, dtype)
