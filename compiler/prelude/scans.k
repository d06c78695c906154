# Functions that go along an axis in order, and the methods of ufuncs.


def np_cumsum(a, axis, dtype):
    if dtype is not None:
        return cast(cumsum(cast(a, dtype), axis), dtype)
    # A GPU shares out the plain loop.
    has_blocks = is_inexact(a) and not in_shader()
    if a.ndim == 1 or axis is None:
        return running_sums(a if a.ndim == 1 else ravel(a), has_blocks)
    if goes_by_rows(a, axis):
        return running_rows(add, a, one_axis(axis, a.ndim), sum(a).dtype)
    return on_lines(lambda line: running_sums(line, has_blocks), a, axis)


def goes_by_rows(a, axis):
    """A CPU reads memory fastest along its rows, where a GPU wants a line for each invocation."""
    return one_axis(axis, a.ndim) < a.ndim - 1 and not in_shader()


def running_rows(f, a, k, T):
    results = unwritten(a.shape, T)
    rows, done = moveaxis(a, k, 0), moveaxis(results, k, 0)
    done[:1] = T(rows[:1])
    for i in range(1, len(rows)):
        combine_into(done[i], f, done[i - 1], rows[i])
    return results


def combine_into(out, f, before, x):
    for j in range(len(out)):
        if out.ndim > 1:
            combine_into(out[j], f, before[j], x[j])
        else:
            out[j] = out.dtype(f(before[j], out.dtype(x[j])))


def running_sums(x, has_blocks):
    """A block is summed by itself, so only one of its additions waits for the block before."""
    n, T = len(x), sum(x).dtype
    sums = unwritten(n, T)
    # Adding a float to -0.0 changes no bit of it.
    total = -T(0) if is_inexact(x) else T(0)
    if has_blocks and n >= 4096:
        # Lanes take a block each, of so few that their sums are still in the cache when they get their bases.
        for first in range(0, n // 8, 256):
            last = min(first + 256, n // 8)
            for block in range(first, last):
                within = -T(0)
                for i in tuple(8 * block + k for k in range(8)):
                    within += x[i]
                    sums[i] = within
            for block in range(first, last):
                base, total = total, total + sums[8 * block + 7]
                for k in range(8):
                    sums[8 * block + k] += base
        for i in range(n // 8 * 8, n):
            total = sums[i] = total + x[i]
    else:
        for i, v in enumerate(x):
            total = sums[i] = total + T(v)
    return sums


def np_cumprod(a, axis, dtype):
    return multiply.accumulate(ravel(a), 0, dtype) if axis is None else multiply.accumulate(a, axis, dtype)


def np_cumulative_sum(x, axis, dtype, include_initial):
    return with_initial(cumsum(x, only_axis(x, axis), dtype), only_axis(x, axis), 0, include_initial)


def np_cumulative_prod(x, axis, dtype, include_initial):
    return with_initial(cumprod(x, only_axis(x, axis), dtype), only_axis(x, axis), 1, include_initial)


def only_axis(x, axis):
    assert axis is not None or x.ndim == 1, "an array of several dimensions needs an `axis`"
    return one_axis(0 if axis is None else axis, x.ndim)


def with_initial(a, axis, initial, is_wanted):
    return concatenate((full(replaced(a.shape, axis, 1), initial, a.dtype), a), axis) if is_wanted else a


def np_diff(a, n, axis, prepend, append):
    k = one_axis(axis, a.ndim)
    assert is_constant(n) and n >= 0, "the order of a difference must be a constant that is not negative"
    if n == 0:
        return a
    if prepend is not None or append is not None:
        parts = tuple(part for part in (prepend, a, append) if part is not None)
        a = concatenate(tuple(full(replaced(a.shape, k, 1), part) if part.ndim == 0 else part for part in parts), k)
    later, earlier = cut(a, k, 1, None), cut(a, k, None, max(a.shape[k] - 1, 0))
    return diff(later != earlier if a.dtype == bool_ else later - earlier, n - 1, k)


def np_gradient(f, spacings, axis):
    axes = normal_axes(axis, f.ndim)
    assert len(spacings) in (0, 1, len(axes)), "`gradient` takes one spacing, or one for each axis"
    slopes = tuple(slope_along(as_float(f), k, h) for k, h in zip(axes, (spacings or (1,)) * len(axes)))
    return slopes[0] if len(axes) == 1 else slopes


def slope_along(f, axis, spacing):
    last = f.shape[axis] - 1
    assert last >= 1, "a gradient needs at least 2 elements along each axis"
    assert spacing.ndim == 0, "`gradient` takes even spacings only; divide `diff` of the values by `diff` of the places"

    def slope(at):
        i = at[axis]
        rise = f[replaced(at, axis, min(i + 1, last))] - f[replaced(at, axis, max(i - 1, 0))]
        return f.dtype(rise / (spacing * (2.0 if 0 < i < last else 1.0)))

    return tabulate(slope(at) for at in f.shape)


def np_trapezoid(y, x, dx, axis):
    lines = moveaxis(y, one_axis(axis, y.ndim), -1)
    widths = dx if x is None else diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    return sum(widths * (lines[..., 1:] + lines[..., :-1]) / 2.0, -1)


def np_apply_along_axis(func1d, axis, arr, args):
    return on_lines(lambda line: asarray(func1d(line, *args)), arr, axis)


def np_ufunc_outer(f, a, b):
    a, b = asarray(a), asarray(b)
    return f(a if b.ndim == 0 else expand_dims(a, tuple(range(a.ndim, a.ndim + b.ndim))), b)


def np_ufunc_reduce(f, a, axis, dtype, keepdims, initial):
    name, a = name_of(f), cast(a, dtype)
    if name in ("add", "multiply"):
        return (sum if name == "add" else prod)(a, axis, dtype, keepdims=keepdims, initial=initial)
    if name in ("minimum", "maximum"):
        return (amin if name == "minimum" else amax)(a, axis, keepdims=keepdims, initial=initial)
    is_ordered = name not in ("fmin", "fmax") and identity_of(name, a) is None
    assert not is_ordered or len(normal_axes(axis, a.ndim)) == 1, "this function reduces along one axis at a time"
    start, lines = identity_of(name, a) if initial is None else initial, merged_last(a, axis)
    return with_kept_axes(tabulate(fold(f, lines[at], start) for at in lines.shape[:-1]), a, axis, keepdims)


def identity_of(name, a):
    if name in ("logical_or", "logical_xor", "bitwise_or", "bitwise_xor", "gcd", "hypot"):
        return 0
    if name == "bitwise_and":
        return ~a.dtype(0)
    return True if name == "logical_and" else -inf if name in ("logaddexp", "logaddexp2") else None


def fold(f, line, start):
    T = f(line.dtype(1), line.dtype(1)).dtype
    if start is None:
        assert len(line) > 0, "this function has no identity, so it cannot reduce nothing"
        start, line = line[0], line[1:]
    result = T(start)
    for x in line:
        result = T(f(result, x))
    return result


def np_ufunc_accumulate(f, a, axis, dtype):
    if name_of(f) == "add":
        return cumsum(a, one_axis(axis, a.ndim), dtype)
    one = ones(1, a.dtype if dtype is None else dtype)
    T = dtype if dtype is not None else prod(one).dtype if name_of(f) == "multiply" else f(one, one).dtype
    if goes_by_rows(a, axis):
        return running_rows(f, a, one_axis(axis, a.ndim), T)
    return on_lines(lambda line: running(f, cast(line, T)), a, axis)


def running(f, line):
    results, result = unwritten(line.shape, line.dtype), line.dtype(0)
    for i, x in enumerate(line):
        result = line.dtype(f(result, x)) if i > 0 else x
        results[i] = result
    return results


def np_ufunc_at(f, a, indices, b):
    indices = index_arrays(as_tuple(indices))
    assert len(indices) <= a.ndim, "there are too many indices for this array"
    places = broadcast_arrays(*tuple(wrapped(index, size) for index, size in zip(indices, a.shape)))
    values = b if b is None or b.ndim == 0 else one_for_each(copy(b), places[0].shape, a.shape[len(places) :], 0)
    places = tuple(ravel(place) for place in places)
    for i in range(len(places[0])):
        at = tuple(place[i] for place in places)
        a[at] = a.dtype(f(a[at]) if b is None else f(a[at], values if b.ndim == 0 else values[i]))


def index_arrays(indices):
    """With the positions of each mask in its place."""
    arrays = tuple(asarray(index) for index in indices)
    return tuple(part for index in arrays for part in (nonzero(index) if index.dtype == bool_ else (index,)))


def np_unwrap(p, axis):
    steps = diff(p, 1, axis)
    least = (steps + pi) % (2 * pi) - pi
    least = where((least == -pi) & (steps > 0), pi, least)
    return p + cumulative_sum(where(abs(steps) < pi, 0, least - steps), axis=axis, include_initial=True)
