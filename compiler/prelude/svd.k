# Singular values, and what is solved with them.

SingularFactors = namedtuple("SingularFactors", "U, S, Vh")


def np_linalg_svd(a, full_matrices, compute_uv):
    if not compute_uv:
        return linalg.svdvals(a)
    return SingularFactors(*several_on_matrices(lambda m: singular_factors(m, full_matrices), a, 3))


def np_linalg_svdvals(x):
    return on_matrices(lambda m: flip(sort(orthogonal_columns(tall(m))[2])), x)


def tall(a):
    return conj(a.T) if a.shape[1] > a.shape[0] else a


def orthogonal_columns(a):
    """Jacobi's method from one side. It gives the transposes of `a @ V` and of V, and the lengths of those columns."""
    assert all(isfinite(a)), "the singular values of a matrix with an infinity or a NaN do not converge"
    scale = amax(abs(a), initial=finfo(a).tiny)
    rows, turns = a.T / scale, eye(a.shape[1], dtype=a.dtype)
    noise = finfo(a).eps * sqrt(float(len(a)))
    for sweep in range(61):
        assert sweep < 60, "the singular values did not converge"
        is_orthogonal = True
        for p in range(len(rows)):
            for q in range(p + 1, len(rows)):
                first, second, overlap = sum(abs_squared(rows[p])), sum(abs_squared(rows[q])), vdot(rows[p], rows[q])
                if abs(overlap) > noise * sqrt(first) * sqrt(second) and min(first, second) > finfo(a).eps ** 4:
                    c, s, _ = rotation(first, second, overlap)
                    rotate(rows, p, q, c, conj(s))
                    rotate(turns, p, q, c, conj(s))
                    is_orthogonal = False
        if is_orthogonal:
            break
    return rows, turns, sqrt(sum(abs_squared(rows), 1)) * scale


def singular_factors(a, is_full):
    """A QR of the orthogonal columns scales them to length 1, and finds a direction for those that have none."""
    rows, turns, lengths = orthogonal_columns(tall(a))
    order = argsort(lengths, descending=True)
    left, r = q_and_r(rows[order].T, is_full)
    left[:, : len(order)] *= where(diagonal(r) == 0, 1, diagonal(r) / abs(diagonal(r)))
    right = turns[order].T
    u, v = (right, left) if a.shape[1] > a.shape[0] else (left, right)
    return u, lengths[order], conj(v.T)


def significant(values, fraction):
    return values > fraction * amax(values, -1, keepdims=True, initial=0)


def np_linalg_matrix_rank(A, tol):
    values = linalg.svdvals(A)
    return sum(significant(values, max(A.shape[-2:]) * finfo(values).eps) if tol is None else values > tol, -1)


def np_linalg_pinv(a, rcond):
    return on_matrices(lambda m: pseudo_inverse(*singular_factors(m, False), rcond), a)


def pseudo_inverse(u, values, vh, cutoff):
    return conj(vh.T) * where(significant(values, cutoff), 1 / values, 0) @ conj(u.T)


def np_linalg_lstsq(a, b, rcond):
    assert a.ndim == 2 and b.ndim <= 2, "`lstsq` takes a matrix, and a vector or a matrix"
    assert len(a) == len(b), "the right-hand side has another number of rows"
    a = cast(a, result_type(as_float(a), as_float(b)))
    u, values, vh = singular_factors(a, False)
    eps = finfo(values).eps
    cutoff = eps * max(a.shape) if rcond is None else eps if rcond < 0 else values.dtype(rcond)
    is_kept = significant(values, cutoff)
    x = conj(vh.T) * where(is_kept, 1 / values, 0) @ (conj(u.T) @ b)
    residuals = atleast_1d(sum(abs_squared(b - a @ x), 0))
    has_residuals = len(a) > a.shape[1] and all(is_kept)
    return x, residuals[: len(residuals) if has_residuals else 0], int32(sum(is_kept)), values


def np_polyfit(x, y, deg):
    assert as_index(deg) >= 0 and len(x) > 0, "a fit needs some points, and a degree that is not negative"
    powers = vander(cast(x, result_type(x, float64)), deg + 1)
    scales = linalg.norm(powers, axis=0)
    return (linalg.lstsq(powers / scales, y, len(x) * finfo(as_float(x)).eps)[0].T / scales).T
