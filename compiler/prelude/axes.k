# What the library needs to work for any rank. Shapes, axes and indices are tuples, which cost nothing at run time.


def as_tuple(x):
    return x if isinstance(x, tuple) else (x,)


def replaced(items, k, item):
    return items[:k] + (item,) + items[k + 1 :]


def inserted(items, k, item):
    return items[:k] + (item,) + items[k:]


def removed(items, k):
    return items[:k] + items[k + 1 :]


def size_of(shape):
    count = 1
    for size in shape:
        count *= as_index(size)
    return count


def as_index(n):
    assert n.ndim == 0 and not is_inexact(n), "a size, a count or an offset must be an integer"
    return int(n)


def one_axis(axis, rank):
    assert axis is not None and not isinstance(axis, tuple), "the axis must be one integer"
    return normal_axes(axis, rank)[0]


def other_axes(axes, rank):
    return tuple(k for k in range(rank) if k not in axes)


def cut(a, axis, start, stop, step=None):
    """A slice of one axis."""
    return swapaxes(swapaxes(a, 0, axis)[start:stop:step], 0, axis)


def on_lines(f, a, axis):
    """Puts what f makes of each line along an axis in its place."""
    k = one_axis(axis, a.ndim)
    lines = moveaxis(a, k, -1)
    results = stacked(f(lines[at]) for at in lines.shape[:-1])
    added = results.ndim - a.ndim + 1
    return moveaxis(results, tuple(range(a.ndim - 1, results.ndim)), tuple(range(k, k + added)))


def merged_last(a, axis):
    """The array with some axes, or all for None, as one last axis."""
    axes = normal_axes(axis, a.ndim)
    kept = other_axes(axes, a.ndim)
    moved = permuted(a, kept + axes)
    return moved if len(axes) == 1 else reshaped(moved, moved.shape[: len(kept)] + (count_along(a, axis),))


def count_along(a, axis):
    return size_of(tuple(a.shape[k] for k in normal_axes(axis, a.ndim)))


def with_kept_axes(result, a, axis, keepdims):
    """Gives a reduction of `a` its axes back. It may have more of its own in front."""
    assert is_constant(keepdims), "`keepdims` must be a constant, `True` or `False`"
    return expand_dims(result, tuple(k - a.ndim for k in normal_axes(axis, a.ndim))) if keepdims else result


def wrapped(index, size):
    """NumPy's functions count a negative index from the end."""
    assert not is_inexact(index), "an index must be an integer"
    return where(index < 0, int64(index) + size, int64(index))


def cast(x, dtype):
    return x if dtype is None else astype(x, dtype, copy=False)


def is_inexact(x):
    return result_type(x, 0.0) == result_type(x, False)


def is_complex(x):
    return result_type(x, 1j) == result_type(x)


def as_float(x):
    """What statistics and linear algebra compute in."""
    return positive(x) if x.dtype in (float16, bfloat16) else x if is_inexact(x) else float64(x)


def abs_squared(x):
    return x.real * x.real + x.imag * x.imag if is_complex(x) else x * x


def stored_in(out, value, mask):
    """What `out=` and `where=` do."""
    out[...] = value if mask is None else where(mask, value, out)
    return out
