# The derivatives of the functions whose own code would not give them, since it works on bits, iterates or singles out
# a point. `d_f` takes the result of `f`, its arguments and their tangents, and gives the result's tangent, or `None` if
# it never has one. It serves `np_f`, `f_float` and `f_complex` too, and reverse mode as well as forward.


def d_exp(y, x, dx):
    return y * dx


def d_exp2(y, x, dx):
    return y * log(2.0) * dx


def d_expm1(y, x, dx):
    return exp(x) * dx


def d_log(y, x, dx):
    return 1 / x * dx


def d_log2(y, x, dx):
    return 1 / log(2.0) / x * dx


def d_log10(y, x, dx):
    return 1 / log(10.0) / x * dx


def d_log1p(y, x, dx):
    return 1 / (1 + x) * dx


def d_sqrt(y, x, dx):
    return 0.5 / y * dx


def d_cbrt(y, x, dx):
    return 1 / (3 * y * y) * dx


def d_pow(y, x, p, dx, dp):
    by_base = where((p == 0) & (x == 0), 0, p * x ** (p - 1))
    return by_base * dx + where(x == 0, 0, y * log(x)) * dp


def d_hypot(y, a, b, da, db):
    return where(y == 0, 0, a / y) * da + where(y == 0, 0, b / y) * db


def d_sin(y, x, dx):
    return cos(x) * dx


def d_cos(y, x, dx):
    return -sin(x) * dx


def d_tan(y, x, dx):
    return (1 + y * y) * dx


def d_asin(y, x, dx):
    return 1 / sqrt((1 - x) * (1 + x)) * dx


def d_acos(y, x, dx):
    return -1 / sqrt((1 - x) * (1 + x)) * dx


def d_atan(y, x, dx):
    return 1 / (1 + x * x) * dx


def d_atan2(angle, y, x, dy, dx):
    size = hypot(x, y)
    return where(size == 0, 0, x / size / size) * dy - where(size == 0, 0, y / size / size) * dx


def d_sinh(y, x, dx):
    return cosh(x) * dx


def d_cosh(y, x, dx):
    return sinh(x) * dx


def d_tanh(y, x, dx):
    return (1 - y) * (1 + y) * dx


def d_asinh(y, x, dx):
    return 1 / hypot(1, x) * dx


def d_acosh(y, x, dx):
    return 1 / (sqrt(x - 1) * sqrt(x + 1)) * dx


def d_atanh(y, x, dx):
    return 1 / ((1 - x) * (1 + x)) * dx


def d_erf(y, x, dx):
    return 2 / sqrt(pi) * exp(-x * x) * dx


def d_erfc(y, x, dx):
    return -2 / sqrt(pi) * exp(-x * x) * dx


def d_gamma(y, x, dx):
    return y * digamma(x) * dx


def d_lgamma(y, x, dx):
    return digamma(x) * dx


def digamma(x):
    """Stirling's series ten steps further on, and a reflection below zero."""
    z, steps = where(x < 0, 1 - x, x), x.dtype(0)
    for _ in range(10):
        z, steps = z + 1, steps + 1 / z
    w = 1 / (z * z)
    series = w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w * (1 / 132 - w * (691 / 32760 - w / 12))))))
    return log(z) - 0.5 / z - series - steps - where(x < 0, pi / tan(pi * (x - rint(x))), 0)


def d_logaddexp(y, a, b, da, db):
    gap = where(isinf(a) & equal(a, b), 0, subtract(a, b))
    return expit(gap) * da + expit(-gap) * db


def d_logaddexp2(y, a, b, da, db):
    gap = where(isinf(a) & equal(a, b), 0, subtract(a, b)) * log(2.0)
    return expit(gap) * da + expit(-gap) * db


def d_expit(y, x, dx):
    return y * expit(-floated(x)) * dx


def d_softmax(y, x, axis, dx, _):
    return y * (dx - sum(y * dx, axis, keepdims=True))


def d_logsumexp(y, a, axis, keepdims, da, *_):
    powers = exp(as_float(a) - amax(as_float(a), axis, keepdims=True, initial=-inf))
    return sum(powers * da, axis, keepdims=keepdims) / sum(powers, axis, keepdims=keepdims)


def d_xlogy(result, x, y, dx, dy):
    return log(y) * dx + where(equal(x, 0) & equal(y, 0), 0, divide(x, y)) * dy


def d_sinc(y, x, dx):
    """Near 0 the quotient would lose its digits."""
    angle = multiply(pi, x)
    w = angle * angle
    series = angle * (-1 / 3 + w * (1 / 30 - w * (1 / 840 - w * (1 / 45360 - w * (1 / 3991680 - w / 518918400)))))
    return pi * where(abs(angle) < 0.3, series, (cos(angle) - y) / angle) * dx


def d_copysign(y, size, source, dsize, dsource):
    return sign(size) * copysign(1, source) * dsize


def d_fmod(y, a, b, da, db):
    return da - rint((a - y) / b) * db


def d_mod(y, a, b, da, db):
    return da - rint((a - y) / b) * db


def d_floordiv(y, a, b, da, db):
    return None


def d_modf(y, x, dx):
    return dx, None


def d_frexp(y, x, dx):
    return ldexp(dx, -y[1]), None


def d_nextafter(y, a, b, da, db):
    return da


def d_sort_keys(y, a, da):
    return None


def d_stable_order(y, line, dline):
    return None


def d_sorted_row(y, x, dx):
    return dx[argsort(x)] if is_inexact(x) else None


def d_at_rank(y, line, rank, dline, _):
    if not is_inexact(line):
        return None
    order = argsort(line)
    return dline[order[rank]], dline[order[minimum(rank + 1, len(line) - 1)]]


def d_determinant(y, a, da):
    """The cofactors of a singular matrix are determinants too."""
    n = len(a)
    if y != 0:
        return sum(y * linalg.inv(a).T * da)
    rows, units = arange(n)[:, None], eye(n, dtype=a.dtype)
    return sum(determinant(where(rows == i, units[j], a)) * da[i, j] for i in range(n) for j in range(n))


def adjoint_of(a):
    return conj(matrix_transpose(a))


def inverse_gaps(values):
    """`1 / (values[j] - values[i])`, off the diagonal."""
    return where(eye(len(values), dtype=bool_), 0, 1 / (values - values[:, None]))


def d_eigenpairs(y, lower, wants_vectors, dlower, _):
    values, vectors = y if wants_vectors else eigenpairs(lower, True)
    turned = adjoint_of(vectors) @ (tril(dlower) + adjoint_of(tril(dlower, -1))) @ vectors
    return diagonal(turned).real, vectors @ (inverse_gaps(values) * turned) if wants_vectors else None


def d_linalg_svdvals(y, a, da):
    u, _, vh = linalg.svd(a, full_matrices=False)
    return sum(conj(u) * (da @ adjoint_of(vh)), -2).real


def d_singular_factors(y, a, is_full, da, _):
    u, values, vh = y
    assert not is_full or a.shape[0] == a.shape[1], "only a reduced SVD has a derivative; pass `full_matrices=False`"
    v, gaps = adjoint_of(vh), inverse_gaps(values * values)
    left, right = da @ v, adjoint_of(da) @ u
    turned = adjoint_of(u) @ left
    by_columns, by_rows = turned * values, values[:, None] * turned
    phases = diag((diagonal(turned) - conj(diagonal(turned))) * (0.5 / values))
    du = u @ (gaps * (by_columns + adjoint_of(by_columns)) + phases)
    dv = v @ (gaps * (by_rows + adjoint_of(by_rows)))
    du += where(len(u) > len(values), (left - u @ turned) * (1 / values), 0)
    dv += where(len(v) > len(values), (right - v @ adjoint_of(turned)) * (1 / values), 0)
    return du, diagonal(turned).real, adjoint_of(dv)


def d_linalg_pinv(y, a, rcond, da, _):
    """For changes that keep the rank."""
    left, right = adjoint_of(y) @ y, y @ adjoint_of(y)
    first, second = right @ adjoint_of(da), adjoint_of(da) @ left
    return first - first @ a @ y + second - y @ (a @ second) - y @ da @ y


def d_linalg_lstsq(y, a, b, rcond, da, db, _):
    """By way of the pseudo-inverse, which unlike the singular vectors has a derivative where values repeat."""
    x, residuals, rank, values = y
    u, _, vh = linalg.svd(a, full_matrices=False)
    inverse = adjoint_of(vh) * where(arange(len(values)) < rank, 1 / values, 0) @ adjoint_of(u)
    dx = d_linalg_pinv(inverse, a, None, da, None) @ b + inverse @ db
    dresiduals = atleast_1d(2 * sum(conj(b - a @ x) * (db - da @ x), 0).real)
    return dx, dresiduals[: len(residuals)], None, sum(conj(u) * (da @ adjoint_of(vh)), 0).real


def d_linalg_qr(y, a, mode, da, _):
    assert a.shape[-2] >= a.shape[-1], "the QR of a wide matrix has no derivative here; factor its first columns"
    assert mode != "complete" or a.shape[-2] == a.shape[-1], "only a reduced QR has a derivative"
    q, r = linalg.qr(a) if mode == "r" else y
    moved = da @ linalg.inv(r)
    turned = adjoint_of(q) @ moved
    skew = tril(turned, -1) - adjoint_of(tril(turned, -1)) + 0.5 * triu(tril(turned - conj(turned)))
    dr = triu((turned - skew) @ r)
    return dr if mode == "r" else (q @ (skew - turned) + moved, dr)
