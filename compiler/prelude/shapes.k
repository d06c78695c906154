# Functions that rearrange an array's axes. Most give views.


def np_reshape(a, shape, order):
    shape = as_tuple(shape)
    if order == "F":
        return transpose(reshape(transpose(a), shape[::-1]))
    unknown = tuple(k for k, size in enumerate(shape) if is_constant(size) and size == -1)
    assert len(unknown) <= 1, "only one size can be -1"
    if unknown:
        known = size_of(removed(shape, unknown[0]))
        assert known > 0, "the size that -1 stands for is not determined"
        shape = replaced(shape, unknown[0], a.size // known)
    assert size_of(shape) == a.size, "the new shape holds a different number of elements"
    ones = tuple(k for k, size in enumerate(shape) if is_constant(size) and size == 1)
    if a.ndim == 0 or not shape:
        return full(shape, a[(0,) * a.ndim])
    if a.ndim == 1 and len(ones) == len(shape) - 1:
        return expand_dims(a, ones)
    return reshaped(a, shape)


def np_ndarray_reshape(a, shape, order):
    return reshape(a, shape[0] if len(shape) == 1 else shape, order)


def np_ravel(a, order):
    # NumPy copies a vector with gaps, so a write to the result may or may not reach it.
    return as_view(copy(a), a) if a.ndim == 1 else reshape(a, a.size, order)


def np_ndarray_flatten(a, order):
    return copy(a) if a.ndim == 1 else reshape(copy(a), a.size, order)


def np_ndarray_flat(a):
    return ravel(a)


def np_ndarray_item(a):
    assert a.size == 1, "`item` needs an array of one element"
    x = a[(0,) * a.ndim]
    assert not is_complex(x), "`item` takes no complex numbers; index the array"
    return bool(x) if x.dtype == bool_ else float(x) if is_inexact(x) else int(x)


def np_transpose(a, axes):
    return permuted(a, tuple(range(a.ndim))[::-1] if axes is None else axes)


def np_ndarray_transpose(a, axes):
    return transpose(a, None if not axes else axes[0] if len(axes) == 1 else axes)


def np_matrix_transpose(a):
    assert a.ndim >= 2, "a matrix has at least 2 dimensions"
    return swapaxes(a, -1, -2)


def np_swapaxes(a, axis1, axis2):
    j, k = one_axis(axis1, a.ndim), one_axis(axis2, a.ndim)
    return permuted(a, replaced(replaced(tuple(range(a.ndim)), j, k), k, j))


def np_moveaxis(a, source, destination):
    source, destination = normal_axes(source, a.ndim), normal_axes(destination, a.ndim)
    assert len(source) == len(destination), "each axis that moves needs one destination"
    moves = tuple(zip(source + other_axes(source, a.ndim), destination + other_axes(destination, a.ndim)))
    return permuted(a, tuple(k for place in range(a.ndim) for k, to in moves if to == place))


def np_expand_dims(a, axis):
    count = len(as_tuple(axis))
    axes = normal_axes(axis, a.ndim + count)
    return full((1,) * count, a) if a.ndim == 0 else moveaxis(a[(None,) * count], tuple(range(count)), axes)


def np_squeeze(a, axis):
    axes = unit_axes(a) if axis is None else normal_axes(axis, a.ndim)
    for k in other_axes(axes, a.ndim) if axis is None else ():
        assert a.shape[k] != 1, "only this call shows that an axis has size 1, so `squeeze` needs its `axis`"
    for k in axes:
        assert a.shape[k] == 1, "only an axis of size 1 can be squeezed"
    return permuted(a, axes + other_axes(axes, a.ndim))[(0,) * len(axes)]


def np_atleast_1d(a):
    return with_rank(asarray(a), 1)


def np_atleast_2d(a):
    return with_rank(asarray(a), 2)


def np_atleast_3d(a):
    return asarray(a) if a.ndim >= 3 else atleast_2d(a)[..., None]


def with_rank(a, rank):
    """With leading axes of size 1, if it has fewer."""
    return expand_dims(a, tuple(range(rank - a.ndim)))


def np_broadcast_to(a, shape):
    shape = as_tuple(shape)
    missing = len(shape) - a.ndim
    assert missing >= 0, "an array cannot be broadcast to fewer dimensions"
    for own, size in zip(a.shape, shape[missing:]):
        assert own == size or own == 1, "the array cannot be broadcast to this shape"
    steps = tuple(int(size != 1) for size in a.shape)
    return as_view(tabulate(a[tuple(i * step for i, step in zip(at[missing:], steps))] for at in shape), a)


def np_broadcast_shapes(shapes):
    common = ()
    for shape in shapes:
        shape = as_tuple(shape)
        common, shape = (1,) * (len(shape) - len(common)) + common, (1,) * (len(common) - len(shape)) + shape
        common = tuple(common_size(m, as_index(n)) for m, n in zip(common, shape))
    return common


def common_size(m, n):
    assert m == n or m == 1 or n == 1, "these shapes cannot be broadcast together"
    return n if m == 1 else m


def np_broadcast_arrays(arrays):
    arrays = tuple(asarray(a) for a in arrays)
    shape = broadcast_shapes(*tuple(a.shape for a in arrays))
    return arrays if len(arrays) == 1 else tuple(broadcast_to(a, shape) for a in arrays)


def np_flip(a, axis):
    for k in normal_axes(axis, a.ndim):
        a = cut(a, k, None, None, -1)
    return a


def np_fliplr(a):
    return flip(a, 1)


def np_flipud(a):
    return flip(a, 0)


def np_rot90(a, k, axes):
    assert is_constant(k), "the number of turns must be a constant"
    first, second = (0, 1) if axes is None else axes
    flipped = flip(a, ((), (second,), (first, second), (first,))[k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def np_diagonal(a, offset, axis1, axis2):
    matrices = moveaxis(a, (axis1, axis2), (-2, -1))
    row, column = max(-as_index(offset), 0), max(as_index(offset), 0)
    shape = matrices.shape[:-2] + (max(min(matrices.shape[-2] - row, matrices.shape[-1] - column), 0),)
    return as_view(tabulate(matrices[at[:-1] + (row + at[-1], column + at[-1])] for at in shape), a)


def np_sliding_window_view(a, window_shape, axis):
    widths = tuple(as_index(width) for width in as_tuple(window_shape))
    axes = tuple(range(a.ndim)) if axis is None else tuple(one_axis(k, a.ndim) for k in as_tuple(axis))
    assert len(widths) == len(axes), "a window has one size for each axis that it slides along"
    shape = a.shape
    for k, width in zip(axes, widths):
        assert width <= shape[k], "the window is larger than the array"
        shape = replaced(shape, k, shape[k] - width + 1)
    return as_view(tabulate(a[in_window(at[: a.ndim], axes, at[a.ndim :])] for at in shape + widths), a)


def in_window(corner, axes, offsets):
    for k, offset in zip(axes, offsets):
        corner = replaced(corner, k, corner[k] + offset)
    return corner


def np_ndarray_itemsize(a):
    if a.dtype == bool_:
        return 1
    return (finfo(a).bits if is_inexact(a) else iinfo(a).bits) // 8 * (2 if is_complex(a) else 1)


def np_ndarray_nbytes(a):
    return a.size * a.itemsize


def np_ndarray_view(a, dtype):
    """Every target is little-endian."""
    zero = zeros((), dtype)
    is_plain = a.itemsize == zero.itemsize and not is_complex(a) and not is_complex(zero)
    assert a.ndim > 0 or is_plain, "a number can only be viewed as a real one of its own size"
    parts = merged_last(stack((a.real, a.imag), -1), (-2, -1)) if is_complex(a) else a
    words = as_words(uint8(parts) if a.dtype == bool_ else bitcast(parts, word_like(parts)), word_like(zero.real))
    if is_complex(zero):
        pairs = bitcast(in_groups(words, 2), zero.real.dtype)
        return as_view(complex(pairs[..., 0], pairs[..., 1]), a)
    return as_view(words != 0 if zero.dtype == bool_ else bitcast(words, dtype), a)


def word_like(x):
    return uint8 if x.itemsize == 1 else uint16 if x.itemsize == 2 else uint32 if x.itemsize == 4 else uint64


def as_words(words, dtype):
    old, new = iinfo(words).bits, iinfo(dtype).bits
    if old > new:
        return merged_last(dtype(words[..., None] >> words.dtype(arange(0, old, new))), (-2, -1))
    return words if old == new else sum(dtype(in_groups(words, new // old)) << dtype(arange(0, new, old)), -1, dtype)


def in_groups(a, size):
    assert a.shape[-1] % size == 0, "the last axis does not hold a whole number of the new dtype"
    return reshaped(a, a.shape[:-1] + (a.shape[-1] // size, size))
