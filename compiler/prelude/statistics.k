# Reductions that are built from others, or from a sort.


def reduced_where(reduce, a, mask, axis, dtype, keepdims, initial):
    """A reduction with `where=`. The elements that are left out become one that changes nothing."""
    assert mask.dtype == bool_, "`where` takes bools"
    name, mask, a = name_of(reduce), broadcast_to(mask, a.shape), cast(asarray(a), dtype)
    if name in ("any", "all"):
        return reduce(where(mask, bool_(a), name == "all"), axis, keepdims=keepdims)
    if name == "mean":
        total = as_float(sum(where(mask, as_float(a) if dtype is None else a, 0), axis, dtype, keepdims=keepdims))
        return cast(total / total.real.dtype(sum(mask, axis, keepdims=keepdims)), dtype)
    if name in ("sum", "prod"):
        return reduce(where(mask, a, int(name == "prod")), axis, dtype, keepdims=keepdims, initial=initial)
    assert initial is not None, "the least or the greatest under `where` needs an `initial`, for when nothing is left"
    return reduce(where(mask, a, a.dtype(initial)), axis, keepdims=keepdims, initial=initial)


def np_var(a, axis, dtype, ddof, keepdims, correction):
    a = cast_for_statistics(a, dtype)
    squares = sum(abs_squared(a - mean(a, axis, keepdims=True)), axis, keepdims=keepdims)
    return cast(squares / max(count_along(a, axis) - float(ddof if correction is None else correction), 0.0), dtype)


def cast_for_statistics(a, dtype):
    """In any other dtype, NumPy would cut some steps short and not others."""
    if dtype is not None:
        assert is_complex(dtype) or is_inexact(dtype) and not is_complex(a), (
            "`dtype` must be inexact, and hold the elements"
        )
    return cast(a, dtype)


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
    return of_ranks(lambda pair, count, _: middle(pair, count), a, 0, axis, keepdims, False)


def np_nanmedian(a, axis, keepdims):
    return of_ranks(lambda pair, count, _: middle(pair, count), a, 0, axis, keepdims, True)


def np_quantile(a, q, axis, method, keepdims):
    return of_ranks(lambda pair, count, q: at_fraction(pair, count, q, method), a, q, axis, keepdims, False)


def np_nanquantile(a, q, axis, method, keepdims):
    return of_ranks(lambda pair, count, q: at_fraction(pair, count, q, method), a, q, axis, keepdims, True)


def np_percentile(a, q, axis, method, keepdims):
    return quantile(a, q / 100, axis, method=method, keepdims=keepdims)


def np_nanpercentile(a, q, axis, method, keepdims):
    return nanquantile(a, q / 100, axis, method=method, keepdims=keepdims)


def of_ranks(pick, a, q, axis, keepdims, skips_nan):
    """What `pick` makes of each line, for each element of q. Those axes come first. It is given a function from a rank
    to the elements there and at the next. For several quantiles, one sort is quicker than a selection for each."""
    assert all((q >= 0) & (q <= 1)), "a quantile is from 0 to 1, and a percentile from 0 to 100"
    assert not is_complex(a), "complex numbers have no order; use their `.real` parts or their `abs`"
    # A GPU shares out a sort, but no selection.
    is_sorted = q.ndim > 0 or in_shader()
    lines = sort(merged_last(a, axis)) if is_sorted else merged_last(a, axis)
    numbers = sum(lines == lines, -1) if is_inexact(a) else None

    def of_line(at, q):
        line = lines[at]
        known = len(line) if numbers is None else int(numbers[at])
        count = known if skips_nan else len(line)
        return pick(lambda rank: pair_at(line, rank, is_sorted), count, q), known < count

    result = tabulate(unless_nan(*of_line(at[q.ndim :], q[at[: q.ndim]])) for at in q.shape + lines.shape[:-1])
    return with_kept_axes(result, a, axis, keepdims)


def unless_nan(x, has_nan):
    return x.dtype(nan) if is_inexact(x) and has_nan else x


def pair_at(line, rank, is_sorted):
    if len(line) == 0:
        return line.dtype(0), line.dtype(0)
    return (line[rank], line[min(rank + 1, len(line) - 1)]) if is_sorted else at_rank(line, rank)


def middle(pair, count):
    low, high = each(as_float, pair(max(count - 1, 0) // 2))
    return unless_nan(low if count % 2 else (low + high) / 2, count == 0)


def at_fraction(pair, count, q, method):
    position = float(q) * max(count - 1, 0)
    # NumPy does not interpolate for an integer, so the element keeps its dtype.
    if method in ("lower", "higher", "nearest") or method == "linear" and not is_inexact(q):
        found = pair(int((floor if method == "lower" else ceil if method == "higher" else rint)(position)))[0]
        assert count > 0 or is_inexact(found), "there is no quantile of nothing"
        return unless_nan(found, count == 0)
    low, high = pair(int(position))
    T = result_type(as_float(low), q)
    low, high = T(low), T(high if int(position) + 1 < count else low)
    part = position - int(position)
    part = T(part if method == "linear" else 0.5 if part > 0 else 0.0)
    return unless_nan(high - (high - low) * (1 - part) if part >= 0.5 else low + (high - low) * part, count == 0)


def np_cov(m, y, rowvar, bias, ddof):
    assert m.ndim <= 2, "`cov` takes a vector or a matrix"
    rows = atleast_2d(m) if rowvar or m.ndim == 1 else m.T
    is_one = y is None and 0 in unit_axes(rows)
    if y is not None:
        y = atleast_2d(y)
        rows = concatenate((rows, y if rowvar or 0 in unit_axes(y) else y.T))
    assert is_one or len(rows) != 1, "only this call shows that there is one variable, so give it as a vector"
    rows = cast(rows, result_type(rows, float64))
    rows = rows - mean(rows, 1, keepdims=True)
    freedom = rows.shape[1] - (int(not bias) if ddof is None else as_index(ddof))
    products = rows @ conj(rows.T) / max(float(freedom), 0.0)
    return products[0, 0] if is_one else products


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
    total = nansum(as_float(cast_for_statistics(a, dtype)), axis, keepdims=keepdims)
    return cast(total / total.real.dtype(sum(a == a, axis, keepdims=keepdims)), dtype)


def np_nanvar(a, axis, dtype, ddof, keepdims):
    a = as_float(cast_for_statistics(a, dtype))
    squares = sum(where(a == a, abs_squared(a - nanmean(a, axis, keepdims=True)), 0), axis, keepdims=keepdims)
    freedom = squares.dtype(sum(a == a, axis, keepdims=keepdims) - ddof)
    return cast(where(freedom > 0, squares / freedom, nan), dtype)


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
