# Ordering, searching and counting. NaN is greater than any number.

UniqueAll = namedtuple("UniqueAll", "values, indices, inverse_indices, counts")
UniqueCounts = namedtuple("UniqueCounts", "values, counts")
UniqueInverse = namedtuple("UniqueInverse", "values, inverse_indices")


def np_sort(a, axis, kind, stable, descending):
    if axis is None:
        return sort(ravel(a), descending=descending)
    ascending = swapaxes(sorted_rows(swapaxes(a, axis, -1)), axis, -1)
    return flip(ascending, axis) if descending else ascending


def np_ndarray_sort(a, axis, kind):
    a[...] = sort(a, one_axis(axis, a.ndim))


def np_argsort(a, axis, kind, stable, descending):
    if axis is None:
        return argsort(ravel(a), descending=descending)
    return on_lines(stable_order, ~sort_keys(a) if descending else sort_keys(a), axis)


def np_sorted(iterable, reverse):
    keys = asarray(iterable)
    assert keys.ndim == 1, "`sorted` takes numbers; for rows, use `lexsort`"
    assert all(keys == keys), "NaN has no place in Python's order; use `sort`"
    return [iterable[k] for k in argsort(keys, descending=reverse)]


def sort_list(items, reverse):
    items[:] = sorted(items, reverse=reverse)


def reverse_list(items):
    items[:] = items[::-1]


def np_partition(a, kth, axis):
    if axis is None:
        return partition(ravel(a), kth)
    return take_along_axis(a, argpartition(a, kth, axis), axis)


def np_argpartition(a, kth, axis):
    if axis is None:
        return argpartition(ravel(a), kth)
    size = a.shape[one_axis(axis, a.ndim)]
    assert size == 0 or all((wrapped(kth, size) >= 0) & (kth < size)), "`kth` is outside the axis"
    if kth.ndim > 0:
        return argsort(a, axis)
    return on_lines(lambda keys: order_around(keys, wrapped(kth, size)), sort_keys(a), axis)


def order_around(keys, rank):
    if in_shader():
        pivot = pair_at(sort(keys), rank, True)[0]
        return stable_order(uint8(keys > pivot) + uint8(keys >= pivot))
    pivot, order = pair_at(keys, rank, False)[0], unwritten(len(keys), int64)
    lesser, equal, greater = int64(0), sum(keys < pivot), sum(keys <= pivot)
    for i, key in enumerate(keys):
        order[where(key < pivot, lesser, where(key > pivot, greater, equal))] = i
        lesser, equal, greater = lesser + (key < pivot), equal + (key == pivot), greater + (key > pivot)
    return order


def sort_keys(a):
    """Integers in the order of the numbers, in which both zeros are equal, as are all NaNs."""
    assert not is_complex(a), "complex numbers have no order; use their `.real` parts or their `abs`"
    if not is_inexact(a):
        return a
    ranks = rank_of_float(where(a == 0, 0, a))
    return where(isnan(a), iinfo(ranks).max, ranks)


def np_searchsorted(a, v, side):
    assert a.ndim == 1, "`searchsorted` looks in a vector"
    if side == "left":
        return tabulate(first_failing(a, lambda x: is_before(x, v[at])) for at in v.shape)
    return tabulate(first_failing(a, lambda x: ~is_before(v[at], x)) for at in v.shape)


def is_before(a, b):
    return less(a, b) | not_equal(b, b) & equal(a, a)


def first_failing(line, test):
    """The number of steps depends only on the length, so the searches in all lanes wait for memory together."""
    low, count = int64(0), int64(len(line))
    while count > 0:
        half = count >> 1
        low, count = where(test(line[low + half]), low + count - half, low), half
    return low


def np_digitize(x, bins, right):
    assert bins.ndim == 1, "the bins must be a vector"
    rises = all(bins[1:] >= bins[:-1])
    assert rises or all(bins[1:] <= bins[:-1]), "the bins must only rise or only fall"
    found = searchsorted(where(rises, bins, bins[::-1]), x, "left" if right else "right")
    return where(rises, found, len(bins) - found)


def np_isin(element, test_elements, invert):
    known = sort(ravel(test_elements))
    return tabulate(holds(known, element[at]) != invert for at in element.shape)


def holds(known, x):
    position = searchsorted(known, x)
    return bool(position < len(known) and known[position] == x)


def np_unique(a, return_index, return_inverse, return_counts):
    wanted = (True, return_index, return_inverse, return_counts)
    if not (return_index or return_inverse):
        return tuple(unique_counts(a)) if return_counts else unique_values(a)
    return tuple(part for part, is_wanted in zip(unique_all(a), wanted) if is_wanted)


def run_starts(ordered):
    return tabulate(at[0] == 0 or bool(is_before(ordered[at[0] - 1], ordered[at])) for at in ordered.shape)


def run_lengths(starts):
    return diff(flatnonzero(starts), append=len(starts))


def np_unique_values(a):
    ordered = sort(a, None)
    return ordered[run_starts(ordered)]


def np_unique_counts(a):
    ordered = sort(a, None)
    starts = run_starts(ordered)
    return UniqueCounts(ordered[starts], run_lengths(starts))


def np_unique_inverse(a):
    found = unique_all(a)
    return UniqueInverse(found.values, found.inverse_indices)


def np_unique_all(a):
    order = argsort(a, None)
    ordered = take(a, order)
    starts, inverse = run_starts(ordered), empty(a.size, int64)
    inverse[order] = cumsum(starts) - 1
    return UniqueAll(ordered[starts], order[starts], reshape(inverse, a.shape), run_lengths(starts))


def np_bincount(x, weights, minlength):
    assert x.ndim == 1 and not is_inexact(x), "`bincount` takes a vector of integers"
    assert as_index(minlength) >= 0, "`minlength` cannot be negative"
    least, greatest = amin(int64(x), initial=0), amax(int64(x), initial=-1)
    assert least >= 0, "`bincount` cannot count a negative integer"
    size = max(int(greatest) + 1, int(minlength))
    counts = zeros(size, int64 if weights is None else float64)
    assert weights is None or weights.shape == x.shape, "there must be one weight for each element"
    for i, v in enumerate(x):
        counts[int64(v)] += 1 if weights is None else weights[i]
    return counts


def np_histogram(a, bins, range, density, weights):
    assert weights is None or weights.shape == a.shape, "there must be one weight for each element"
    values, shares = ravel(a), None if weights is None else ravel(weights)
    edges = even_edges(as_float(values), as_index(bins), range) if bins.ndim == 0 else array(bins)
    assert edges.ndim == 1 and len(edges) > 0 and all(edges[:-1] <= edges[1:]), "the edges of the bins must rise"
    # The bins are found first, on lanes. One more takes what is outside them all.
    places, outside = empty(len(values), int64), len(edges) - 1
    for i, v in enumerate(values):
        k = even_bin(edges, v) if bins.ndim == 0 else searchsorted(edges[1:-1], v, "right")
        places[i] = where((v >= edges[0]) & (v <= edges[-1]), k, outside)
    totals = zeros(len(edges), int64 if weights is None else weights.dtype)
    for i, k in enumerate(places):
        totals[k] += 1 if weights is None else shares[i]
    counts = totals[:outside]
    return (counts / float64(diff(edges)) / sum(counts) if density else counts), edges


def even_edges(values, count, bounds):
    assert count > 0, "there must be at least one bin"
    if bounds is None:
        zero = values.dtype(0)
        low, high = (amin(values), amax(values)) if len(values) > 0 else (zero, zero + 1)
    else:
        low, high = bounds
    assert isfinite(low) and isfinite(high) and low <= high, "the range of a histogram must be finite, and rise"
    margin = 0.5 if low == high else 0.0
    return linspace(low - margin, high + margin, count + 1, dtype=result_type(low, high, values))


def even_bin(edges, v):
    """Rounding may put the first guess one bin off."""
    last = len(edges) - 2
    k = clip(int64((v - edges[0]) / (edges[-1] - edges[0]) * (last + 1)), 0, last)
    k -= int64((v < edges[k]) & (k > 0))
    return k + int64((v >= edges[k + 1]) & (k < last))


def np_interp(x, xp, fp, left, right):
    assert xp.ndim == 1 and xp.shape == fp.shape, "`interp` takes two vectors of one length"
    assert len(xp) > 0, "there are no points to interpolate between"
    T = result_type(fp, float64)
    low, high = T(fp[0] if left is None else left), T(fp[-1] if right is None else right)
    return tabulate(interpolated(float64(x[at]), xp, fp, low, high) for at in x.shape)


def interpolated(x, xp, fp, low, high):
    T, k = low.dtype, first_failing(xp, lambda point: point <= x) - 1
    if x != x and len(xp) > 1:
        return T(x)
    if k < 0 or x > xp[-1]:
        return low if x < xp[0] else high if x > xp[-1] else T(fp[0])
    if k == len(xp) - 1 or xp[k] == x:
        return T(fp[k])
    x0, x1, y0, y1 = float64(xp[k]), float64(xp[k + 1]), T(fp[k]), T(fp[k + 1])
    slope = (y1 - y0) / (x1 - x0)
    # An infinite value makes NaN from one end, and perhaps not from the other.
    y = slope * (x - x0) + y0
    y = slope * (x - x1) + y1 if isnan(y) else y
    return y0 if isnan(y) and y0 == y1 else y


def np_lexsort(keys):
    keys = each(asarray, keys)
    assert keys[0].ndim == 1, "`lexsort` takes vectors"
    order = arange(len(keys[0]))
    for key in keys:
        assert key.shape == order.shape, "the keys differ in shape"
        order = order[argsort(key[order])]
    return order


def np_union1d(ar1, ar2):
    return unique(concatenate((ar1, ar2), None))


def np_intersect1d(ar1, ar2):
    values = unique(cast(ar1, result_type(ar1, ar2)))
    return values[isin(values, ar2)]


def np_setdiff1d(ar1, ar2):
    values = unique(ar1)
    return values[isin(values, ar2, invert=True)]
