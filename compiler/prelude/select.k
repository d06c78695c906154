# Selecting by masks and by arrays of indices, to read and to write.


def require_mask(shape, mask_shape):
    assert mask_shape == shape, "the mask's shape differs from the array's"


def masked(a, mask):
    """a[mask]"""
    require_mask(a.shape[: mask.ndim], mask.shape)
    kept = unwritten((mask.size,) + a.shape[mask.ndim :], a.dtype)
    count = gather_true(kept, int64(0), a, mask)
    return kept[:count]


def gather_true(kept, count, a, mask):
    if in_shader():
        # A GPU shares out one loop with a running count.
        items = a if mask.ndim == 1 else reshaped(a, (mask.size,) + a.shape[mask.ndim :])
        for i, is_wanted in enumerate(ravel(mask)):
            if is_wanted:
                kept[count] = items[i]
                count += 1
        return count
    if mask.ndim > 1:
        for i in range(len(mask)):
            count = gather_true(kept, count, a[i], mask[i])
        return count
    # Vectors can find that a block has nothing to keep, where the loop inside takes one element at a time.
    for start in range(0, len(mask), 64):
        if any(mask[start : start + 64]):
            for i in range(start, min(start + 64, len(mask))):
                # An element that is not wanted is overwritten by the next, which costs less than a branch.
                if a.ndim == 1 or mask[i]:
                    kept[count] = a[i]
                    count += int64(mask[i])
    return count


def store_masked(a, mask, value):
    """a[mask] = value"""
    require_mask(a.shape[: mask.ndim], mask.shape)
    rest = a.shape[mask.ndim :]
    if value.ndim <= len(rest):
        a[...] = a.dtype(where(expand_dims(mask, tuple(range(mask.ndim, a.ndim))), value, a))
    else:
        scatter_true(a, mask, broadcast_to(value, (sum(mask),) + rest), int64(0))


def scatter_true(a, mask, values, count):
    for i in range(len(mask)):
        if mask.ndim > 1:
            count = scatter_true(a[i], mask[i], values, count)
        elif mask[i]:
            a[i] = values[count]
            count += 1
    return count


def store_selected(a, axes, indices, place, value):
    """Stores through arrays of indices into some axes. Their dimensions start at `place` among those of the value."""
    indices, target = broadcast_arrays(*indices), moveaxis(a, axes, tuple(range(len(axes))))
    values = value if value.ndim == 0 else one_for_each(value, indices[0].shape, target.shape[len(axes) :], place)
    indices = tuple(ravel(index) for index in indices)
    for i in range(len(indices[0])):
        target[tuple(index[i] for index in indices)] = values if value.ndim == 0 else values[i]


def one_for_each(value, outer, rest, place):
    """A value as one item for each position in `outer`."""
    values = broadcast_to(value, rest[:place] + outer + rest[place:])
    values = moveaxis(values, tuple(range(place, place + len(outer))), tuple(range(len(outer))))
    return values if len(outer) == 1 else reshape(values, (size_of(outer),) + rest)


def np_flatnonzero(a):
    return masked(arange(a.size), ravel(bool_(a)))


def np_nonzero(a):
    return unravelled(flatnonzero(a), a.shape)


def np_argwhere(a):
    return stack(nonzero(a), 1)


def unravelled(flat, shape):
    if len(shape) == 1:
        return (flat,)
    return unravelled(flat // shape[-1], shape[:-1]) + (flat % shape[-1],)


def np_unravel_index(indices, shape):
    shape = as_tuple(shape)
    assert shape and not is_inexact(indices), "`unravel_index` takes integers, and a shape with some axis"
    assert all((indices >= 0) & (indices < size_of(shape))), "a position is outside the shape"
    return unravelled(array(indices, int64), tuple(int(size) for size in shape))


def np_ravel_multi_index(multi_index, dims):
    dims, flat = as_tuple(dims), int64(0)
    assert len(multi_index) == len(dims), "there must be one index for each axis"
    for k, size in enumerate(dims):
        index = asarray(multi_index[k])
        assert not is_inexact(index), "an index must be an integer"
        assert all((index >= 0) & (index < size)), "an index is outside the shape"
        flat = flat * as_index(size) + int64(index)
    return flat


def np_tril_indices(n, k, m):
    return nonzero(tri(n, m, k, bool_))


def np_triu_indices(n, k, m):
    return nonzero(~tri(n, m, as_index(k) - 1, bool_))


def np_diag_indices(n):
    return arange(n), arange(n)


def np_ix_(args):
    for index in args:
        assert asarray(index).ndim == 1, "`ix_` takes vectors"
    return meshgrid(*index_arrays(args), indexing="ij", sparse=True)


def np_take(a, indices, axis, mode):
    if axis is None:
        return take(ravel(a), indices, 0, mode=mode)
    k = one_axis(axis, a.ndim)
    size, after = a.shape[k], k + indices.ndim
    shape = a.shape[:k] + indices.shape + a.shape[k + 1 :]
    return tabulate(a[at[:k] + (brought_within(indices[at[k:after]], size, mode),) + at[after:]] for at in shape)


def brought_within(index, size, mode):
    assert not is_inexact(index), "an index must be an integer"
    if mode == "raise":
        return wrapped(index, size)
    return int64(index) % size if mode == "wrap" else clip(int64(index), 0, size - 1)


def np_take_along_axis(a, indices, axis):
    if axis is None:
        return take_along_axis(ravel(a), indices, 0)
    return a[along_axis_indices(a, indices, one_axis(axis, a.ndim))]


def np_put_along_axis(a, indices, values, axis):
    a[along_axis_indices(a, indices, one_axis(axis, a.ndim))] = a.dtype(values)


def along_axis_indices(a, indices, axis):
    assert indices.ndim == a.ndim, "the indices must have as many dimensions as the array"
    lines = tuple(expand_dims(arange(size), other_axes((k,), a.ndim)) for k, size in enumerate(a.shape))
    return broadcast_arrays(*replaced(lines, axis, wrapped(indices, a.shape[axis])))


def np_put(a, ind, v):
    places, values = wrapped(ravel(ind), a.size), array(ravel(v), a.dtype)
    assert all((places >= 0) & (places < a.size)), "a position is outside the array"
    if len(values) > 0:
        a[unravelled(places, a.shape)] = take(values, arange(len(places)), mode="wrap")


def np_putmask(a, mask, values):
    assert mask.size == a.size, "the mask's size differs from the array's"
    places = flatnonzero(mask)
    put(a, places, take(values, places, mode="wrap"))


def np_compress(condition, a, axis):
    assert condition.ndim == 1, "the condition must be a vector"
    return take(a, flatnonzero(condition), axis)


def np_extract(condition, a):
    return take(a, flatnonzero(condition))


def np_select(condlist, choicelist, default):
    assert isinstance(condlist, tuple) and isinstance(choicelist, tuple), "`select` takes lists written out in the call"
    assert condlist and len(condlist) == len(choicelist), "there must be one choice for each condition"
    choices = tuple(asarray(choice) if isinstance(choice, tuple) else choice for choice in choicelist)
    return first_chosen(condlist, choices, result_type(*choices, default)(default))


def first_chosen(conditions, choices, default):
    if not conditions:
        return default
    return where(asarray(conditions[0]), choices[0], first_chosen(conditions[1:], choices[1:], default))


def np_ndarray_fill(a, value):
    assert value.ndim == 0, "`fill` takes one number"
    a[...] = a.dtype(value)


def np_copyto(dst, src, where):
    if where is None:
        dst[...] = src
    else:
        dst[...] = select([where], [src], dst)


def np_fill_diagonal(a, val):
    assert a.ndim == 2, "`fill_diagonal` takes a matrix"
    values = array(ravel(val), a.dtype)
    for i in range(min(a.shape[0], a.shape[1]) if len(values) > 0 else 0):
        a[i, i] = values[i % len(values)]


def with_room(items, one):
    """A growing list's items, with room after them for as many again like the only item of `one`."""
    larger = empty((2 * len(items) + 8,) + one.shape[1:], one.dtype)
    if len(items) > 0:
        larger[: len(items)] = items
    return larger
