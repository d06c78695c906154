# Products and sliding sums, which all come down to `@`.


def np_outer(a, b):
    return ravel(a)[:, None] * ravel(b)


def np_inner(a, b):
    return dot(a, b) if a.ndim == 0 or b.ndim == 0 else tensordot(a, b, (-1, -1))


def np_vdot(a, b):
    return conj(ravel(a)) @ ravel(b)


def np_vecdot(x1, x2, axis):
    a, b = moveaxis(x1, one_axis(axis, x1.ndim), -1), moveaxis(x2, axis, -1)
    assert a.shape[-1] == b.shape[-1], "the vectors differ in length"
    return folded(conj(a) * b, -1)


def np_tensordot(a, b, axes):
    if not isinstance(axes, tuple):
        assert is_constant(axes) and 0 <= axes <= min(a.ndim, b.ndim), "`axes` must be a constant, up to either rank"
        axes = tuple(range(a.ndim - axes, a.ndim)), tuple(range(axes))
    left, right = normal_axes(axes[0], a.ndim), normal_axes(axes[1], b.ndim)
    assert tuple(a.shape[k] for k in left) == tuple(b.shape[k] for k in right), "the axes to sum over differ in size"
    if not left:
        return multiply.outer(a, b)
    rows, columns = merged_last(a, left), merged_last(b, right)
    if columns.ndim <= 2:
        return rows @ columns.T
    product = rows @ merged_last(columns, tuple(range(columns.ndim - 1)))
    return reshaped(product, rows.shape[:-1] + columns.shape[:-1])


def np_kron(a, b):
    a, b = with_rank(a, b.ndim), with_rank(b, a.ndim)
    pairs = tuple(zip(a.shape, b.shape))
    blocks = tabulate(a[at[::2]] * b[at[1::2]] for at in tuple(size for pair in pairs for size in pair))
    return reshaped(blocks, tuple(m * n for m, n in pairs))


def np_cross(a, b, axis):
    a, b = moveaxis(a, one_axis(axis, a.ndim), -1), moveaxis(b, axis, -1)
    assert a.shape[-1] == 3 and b.shape[-1] == 3, "`cross` takes vectors of 3 elements"
    return stack(tuple(a[..., j] * b[..., k] - a[..., k] * b[..., j] for j, k in ((1, 2), (2, 0), (0, 1))), axis)


def np_polyval(p, x):
    assert p.ndim == 1, "the coefficients must be a vector"
    return tabulate(polynomial_at(p, asarray(x[at])) for at in x.shape)


def polynomial_at(p, x):
    y = result_type(p, x)(0)
    for coefficient in p:
        y = y * x + coefficient
    return y


def np_convolve(a, v, mode):
    longer, shorter = longer_first(a, v)
    return sliding_products(longer, shorter[::-1], mode)


def np_correlate(a, v, mode):
    longer, shorter = longer_first(a, conj(v))
    sums = sliding_products(longer, shorter, mode)
    return sums[::-1] if len(v) > len(a) else sums


def longer_first(a, v):
    assert a.ndim == 1 and v.ndim == 1, "this takes two vectors"
    assert len(a) > 0 and len(v) > 0, "a vector to slide cannot be empty"
    a, v = cast(a, result_type(a, v)), cast(v, result_type(a, v))
    return (v, a) if len(v) > len(a) else (a, v)


def sliding_products(a, v, mode):
    """Where v hangs over an end, only the rest of it is multiplied: zeros would make NaN of an infinity."""
    m, inner = len(v), len(a) - len(v) + 1
    head, tail = (0, 0) if mode == "valid" else (m // 2, (m - 1) // 2) if mode == "same" else (m - 1, m - 1)
    sums = empty(head + inner + tail, a.dtype)
    taps = empty_like(v)
    # Unlike `copy`, this is sure to put them in memory, in order.
    taps[...] = v
    # Each lane has a sum of its own, where there are enough with the same terms.
    many = inner if inner >= 32 else 0
    sums[head : head + many] = taps @ tabulate(a[at[0] + at[1]] for at in (m, many))
    for k in range(len(sums) - many):
        start = k - head if k < head else k - head + many
        low, high = max(-start, 0), min(m, len(a) - start)
        sums[head + start] = a[start + low : start + high] @ taps[low:high]
    return sums
