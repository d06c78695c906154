# Reductions that are built from others, or from a sort.


def np_var(a, axis, dtype, ddof, keepdims, correction):
    a = cast(a, dtype)
    squares = sum(abs_squared(a - mean(a, axis, keepdims=True)), axis, keepdims=keepdims)
    return squares / max(count_along(a, axis) - float(ddof if correction is None else correction), 0.0)


def np_std(a, axis, dtype, ddof, keepdims, correction):
    return sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims, correction=correction))


def np_ptp(a, axis, keepdims):
    return amax(a, axis, keepdims=keepdims) - amin(a, axis, keepdims=keepdims)


def np_count_nonzero(a, axis, keepdims):
    return sum(bool_(a), axis, keepdims=keepdims)


def np_average(a, axis, weights, keepdims):
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    if weights.ndim != a.ndim:
        assert weights.ndim == 1 and axis is not None, "`weights` has the array's shape, or is a vector along `axis`"
        weights = expand_dims(weights, other_axes((one_axis(axis, a.ndim),), a.ndim))
    weights = cast(weights, result_type(as_float(a), weights))
    total = sum(weights, axis, keepdims=keepdims)
    assert all(total != 0), "the weights add up to zero"
    return sum(a * weights, axis, keepdims=keepdims) / total


def np_trace(a, offset, axis1, axis2, dtype):
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def np_allclose(a, b, rtol, atol, equal_nan):
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def np_array_equal(a1, a2):
    return a1.ndim == a2.ndim and a1.shape == a2.shape and bool(all(a1 == a2))


def np_median(a, axis, keepdims):
    return of_sorted(lambda line, _: middle(line, len(line)), a, 0, axis, keepdims)


def np_nanmedian(a, axis, keepdims):
    return of_sorted(lambda line, _: middle(line, count_numbers(line)), a, 0, axis, keepdims)


def np_quantile(a, q, axis, method, keepdims):
    return of_sorted(lambda line, q: at_fraction(line, len(line), q, method), a, q, axis, keepdims)


def np_nanquantile(a, q, axis, method, keepdims):
    return of_sorted(lambda line, q: at_fraction(line, count_numbers(line), q, method), a, q, axis, keepdims)


def np_percentile(a, q, axis, method, keepdims):
    return quantile(a, q / 100, axis, method=method, keepdims=keepdims)


def np_nanpercentile(a, q, axis, method, keepdims):
    return nanquantile(a, q / 100, axis, method=method, keepdims=keepdims)


def of_sorted(pick, a, q, axis, keepdims):
    """What `pick` finds in each sorted line, for each element of q. Those axes come first."""
    assert all((q >= 0) & (q <= 1)), "a quantile is from 0 to 1, and a percentile from 0 to 100"
    lines = sort(merged_last(a, axis))
    result = tabulate(pick(lines[at[q.ndim :]], q[at[: q.ndim]]) for at in q.shape + lines.shape[:-1])
    return with_kept_axes(result, a, axis, keepdims)


def count_numbers(line):
    return int(sum(line == line))


def middle(line, count):
    """Of the first elements of a sorted line. A NaN among them is the last."""
    if count == 0 or line[count - 1] != line[count - 1]:
        return as_float(line.dtype(0)) + nan
    low, high = as_float(line[(count - 1) // 2]), as_float(line[count // 2])
    return low if count % 2 else (low + high) / 2


def at_fraction(line, count, q, method):
    position = float(q) * (count - 1)
    if method in ("lower", "higher", "nearest"):
        assert count > 0 or is_inexact(line), "there is no quantile of nothing"
        if is_inexact(line) and (count == 0 or isnan(line[count - 1])):
            return line.dtype(nan)
        return line[int((floor if method == "lower" else ceil if method == "higher" else rint)(position))]
    T = result_type(as_float(line.dtype(0)), q)
    if count == 0 or line[count - 1] != line[count - 1]:
        return T(nan)
    low, high = T(line[int(position)]), T(line[min(int(position) + 1, count - 1)])
    part = position - int(position)
    part = T(part if method == "linear" else 0.5 if part > 0 else 0.0)
    return high - (high - low) * (1 - part) if part >= 0.5 else low + (high - low) * part


def np_cov(m, y, rowvar, bias, ddof):
    assert m.ndim <= 2, "`cov` takes a vector or a matrix"
    variables = lambda x: atleast_2d(x) if rowvar or x.ndim == 1 else x.T
    rows = variables(m) if y is None else concatenate((variables(m), variables(y)))
    rows = cast(rows, result_type(rows, float64))
    rows = rows - mean(rows, 1, keepdims=True)
    freedom = rows.shape[1] - (int(not bias) if ddof is None else as_index(ddof))
    products = rows @ conj(rows.T) / max(float(freedom), 0.0)
    return products[0, 0] if m.ndim == 1 and y is None else products


def np_corrcoef(x, y, rowvar):
    products = cov(x, y, rowvar)
    if products.ndim == 0:
        return products / products
    spread = sqrt(diagonal(products).real)
    scaled = products / spread[:, None] / spread
    return complex(clip(scaled.real, -1, 1), clip(scaled.imag, -1, 1)) if is_complex(scaled) else clip(scaled, -1, 1)


def np_logsumexp(a, axis, keepdims):
    top = amax(as_float(a), axis, keepdims=True, initial=-inf)
    top = where(isfinite(top), top, 0)
    result = log(sum(exp(a - top), axis, keepdims=True)) + top
    return result if keepdims else squeeze(result, normal_axes(axis, a.ndim))


def np_softmax(x, axis):
    powers = exp(as_float(x) - amax(x, axis, keepdims=True))
    return powers / sum(powers, axis, keepdims=True)


# The same for arrays in which NaN means that a value is missing.


def without_nan(a, value):
    return where(isnan(a), value, a) if is_inexact(a) else a


def np_nansum(a, axis, dtype, keepdims):
    return sum(without_nan(a, 0), axis, dtype, keepdims=keepdims)


def np_nanprod(a, axis, dtype, keepdims):
    return prod(without_nan(a, 1), axis, dtype, keepdims=keepdims)


def np_nanmean(a, axis, dtype, keepdims):
    total = nansum(as_float(cast(a, dtype)), axis, keepdims=keepdims)
    return total / total.real.dtype(sum(a == a, axis, keepdims=keepdims))


def np_nanvar(a, axis, dtype, ddof, keepdims):
    a = as_float(cast(a, dtype))
    squares = sum(where(a == a, abs_squared(a - nanmean(a, axis, keepdims=True)), 0), axis, keepdims=keepdims)
    freedom = squares.dtype(sum(a == a, axis, keepdims=keepdims) - ddof)
    return where(freedom > 0, squares / freedom, nan)


def np_nanstd(a, axis, dtype, ddof, keepdims):
    return sqrt(nanvar(a, axis, dtype, ddof=ddof, keepdims=keepdims))


def np_nanmin(a, axis, keepdims):
    return unless_all_nan(amin(without_nan(a, inf), axis, keepdims=keepdims), a, axis, keepdims)


def np_nanmax(a, axis, keepdims):
    return unless_all_nan(amax(without_nan(a, -inf), axis, keepdims=keepdims), a, axis, keepdims)


def unless_all_nan(result, a, axis, keepdims):
    return where(any(a == a, axis, keepdims=keepdims), result, nan) if is_inexact(a) else result


def np_nanargmin(a, axis, keepdims):
    assert all(any(a == a, axis)), "there is no position of a number among NaNs alone"
    return argmin(without_nan(a, inf), axis, keepdims=keepdims)


def np_nanargmax(a, axis, keepdims):
    assert all(any(a == a, axis)), "there is no position of a number among NaNs alone"
    return argmax(without_nan(a, -inf), axis, keepdims=keepdims)


def np_nancumsum(a, axis, dtype):
    return cumsum(without_nan(a, 0), axis, dtype)


def np_nancumprod(a, axis, dtype):
    return cumprod(without_nan(a, 1), axis, dtype)
