# Joining, splitting and repeating arrays. Several arrays come as a tuple, or as the rows of one.


def np_concatenate(arrays, axis, dtype):
    if axis is None:
        return concatenate(each(ravel, arrays), 0, dtype=dtype)
    if not isinstance(arrays, tuple):
        assert arrays.ndim > 1, "numbers cannot be concatenated; use `array` or `stack`"
        assert len(arrays) > 0, "there is nothing to concatenate"
        k = one_axis(axis, arrays.ndim - 1)
        return moveaxis(merged_last(array(moveaxis(arrays, 0, k), dtype), (k, k + 1)), -1, k)
    arrays = each(asarray, arrays)
    assert arrays, "there is nothing to concatenate"
    shape = arrays[0].shape
    assert shape, "numbers cannot be concatenated; use `array` or `stack`"
    k = one_axis(axis, len(shape))
    T = result_type(*arrays) if dtype is None else dtype
    joined = unwritten(replaced(shape, k, total_length(arrays, k, shape)), T)
    copy_parts(joined, arrays, k, 0)
    return joined


def total_length(arrays, axis, shape):
    if not arrays:
        return 0
    own = arrays[0].shape
    assert len(own) == len(shape), "the arrays to join differ in their number of dimensions"
    assert removed(own, axis) == removed(shape, axis), "the arrays to join differ in size along another axis"
    return own[axis] + total_length(arrays[1:], axis, shape)


def copy_parts(joined, arrays, axis, start):
    if arrays:
        stop = start + arrays[0].shape[axis]
        part = cut(joined, axis, start, stop)
        part[...] = joined.dtype(arrays[0])
        copy_parts(joined, arrays[1:], axis, stop)


def each(f, arrays):
    if isinstance(arrays, tuple):
        return tuple(f(asarray(a)) for a in arrays)
    assert arrays.ndim > 0, "this takes several arrays, in a tuple or a list"
    return stacked(f(arrays[at]) for at in arrays.shape[:1])


def np_stack(arrays, axis, dtype):
    if not isinstance(arrays, tuple):
        return array(moveaxis(arrays, 0, axis), dtype)
    return concatenate(each(lambda a: expand_dims(a, axis), arrays), axis, dtype=dtype)


def np_hstack(arrays, dtype):
    arrays = each(atleast_1d, arrays)
    return concatenate(arrays, 0 if arrays[0].ndim == 1 else 1, dtype=dtype)


def np_vstack(arrays, dtype):
    return concatenate(each(atleast_2d, arrays), 0, dtype=dtype)


def np_dstack(arrays):
    return concatenate(each(atleast_3d, arrays), 2)


def np_column_stack(arrays):
    return concatenate(each(as_columns, arrays), 1)


def as_columns(a):
    return atleast_2d(a).T if a.ndim < 2 else a


def np_append(a, values, axis):
    return concatenate((a, values), axis)


def np_r_(items):
    parts = tuple(slice_values(item) if isinstance(item, tuple) else item for item in items)
    return concatenate(each(atleast_1d, parts), dtype=result_type(*parts))


def np_c_(items):
    parts = tuple(slice_values(item) if isinstance(item, tuple) else item for item in items)
    return concatenate(each(as_columns, parts), -1, dtype=result_type(*parts))


def np_unstack(a, axis):
    return moveaxis(a, one_axis(axis, a.ndim), 0)


def np_split(a, indices_or_sections, axis):
    if not isinstance(indices_or_sections, tuple) and is_constant(indices_or_sections) and indices_or_sections > 0:
        assert a.shape[one_axis(axis, a.ndim)] % indices_or_sections == 0, "the array does not split into equal parts"
    return array_split(a, indices_or_sections, axis)


def np_array_split(a, indices_or_sections, axis):
    k, count = one_axis(axis, a.ndim), indices_or_sections
    size = a.shape[k]
    if isinstance(count, tuple):
        ends = (0,) + tuple(max(int(wrapped(index, size)), 0) for index in indices_or_sections) + (size,)
    else:
        assert is_constant(count) and count > 0, "the number of parts must be a positive constant"
        ends = tuple(n * (size // count) + min(n, size % count) for n in range(count + 1))
    return tuple(cut(a, k, start, stop) for start, stop in zip(ends, ends[1:]))


def np_hsplit(a, indices_or_sections):
    return split(a, indices_or_sections, min(a.ndim - 1, 1))


def np_vsplit(a, indices_or_sections):
    assert a.ndim >= 2, "`vsplit` takes an array of at least 2 dimensions"
    return split(a, indices_or_sections, 0)


def np_roll(a, shift, axis):
    if axis is None:
        return reshape(roll(ravel(a), shift, 0), a.shape)
    shifts, axes = as_tuple(shift), as_tuple(axis)
    assert len(shifts) == len(axes) or 1 in (len(shifts), len(axes)), "each axis that rolls needs one shift"
    for shift, axis in tuple(zip(shifts * len(axes), axes * len(shifts)))[: max(len(shifts), len(axes))]:
        k = one_axis(axis, a.ndim)
        a = rolled(a, as_index(shift), k)
    return a if axes and shifts else copy(a)


def rolled(a, shift, k):
    size = max(a.shape[k], 1)
    # A neighbour in a stencil is read where it lies, and only the border wraps.
    if -16 <= shift <= 16:
        return tabulate(a[replaced(at, k, (at[k] - shift) % size)] for at in a.shape)
    first = a.shape[k] - shift % size
    return concatenate((cut(a, k, first, None), cut(a, k, None, first)), k)


def np_tile(a, reps):
    reps = as_tuple(reps)
    a, reps = with_rank(asarray(a), len(reps)), (1,) * (a.ndim - len(reps)) + reps
    copies = tabulate(a[at[1::2]] for at in tuple(size for pair in zip(reps, a.shape) for size in pair))
    return reshaped(copies, tuple(size_of(pair) for pair in zip(reps, a.shape))) if reps else a


def np_repeat(a, repeats, axis):
    if axis is None:
        return repeat(ravel(a), repeats, 0)
    k = one_axis(axis, a.ndim)
    if repeats.ndim == 0:
        # Whole rows, or a few copies of each element, are read where they lie.
        if k == 0 and a.ndim > 1 or is_constant(repeats) and 0 < repeats <= 4:
            shape = replaced(a.shape, k, size_of((a.shape[k], repeats)))
            assert repeats >= 0, "an element cannot be repeated a negative number of times"
            return tabulate(a[replaced(at, k, at[k] // as_index(repeats))] for at in shape)
        copies = tabulate(a[removed(at, k + 1)] for at in inserted(a.shape, k + 1, repeats))
        return reshaped(copies, replaced(a.shape, k, size_of((a.shape[k], repeats))))
    counts = broadcast_to(repeats, a.shape[k])
    assert not is_inexact(counts), "a size, a count or an offset must be an integer"
    assert all(counts >= 0), "an element cannot be repeated a negative number of times"
    sources, start = empty(sum(counts), int64), 0
    for i, count in enumerate(counts):
        sources[start : start + int(count)] = i
        start += int(count)
    return take(a, sources, k)


def np_delete(a, obj, axis):
    if axis is None:
        return delete(ravel(a), obj, 0)
    size = a.shape[one_axis(axis, a.ndim)]
    stays = ones(size, bool_)
    stays[obj if obj.dtype == bool_ else wrapped(obj, size)] = False
    return compress(stays, a, axis)


def np_insert(a, obj, values):
    assert obj.ndim == 0, "`insert` takes one index"
    flat, place = ravel(a), int(wrapped(obj, a.size))
    assert 0 <= place <= a.size, "the index is outside the array"
    return concatenate((flat[:place], values, flat[place:]), None, dtype=a.dtype)


def np_pad(a, pad_width, mode, constant_values):
    widths = tuple((as_index(before), as_index(after)) for before, after in pair_for_each_axis(pad_width, a.ndim))
    for before, after in widths:
        assert before >= 0 and after >= 0, "a width of padding cannot be negative"
    shape = tuple(before + size + after for size, (before, after) in zip(a.shape, widths))
    if mode != "constant":
        axes = tuple(zip(widths, a.shape))
        for (before, after), size in axes:
            assert size > 0 or before + after == 0, "an empty axis can only be padded with a constant"
        return tabulate(a[tuple(padded_from(i - w[0], size, mode) for i, (w, size) in zip(at, axes))] for at in shape)
    values = pair_for_each_axis(constant_values, a.ndim)
    return tabulate(inside_or(a, tuple(i - w[0] for i, w in zip(at, widths)), values) for at in shape)


def inside_or(a, at, values):
    """An element, or the value for the last axis that its index is outside of."""
    if not values:
        return a[at]
    k = len(values) - 1
    if 0 <= at[k] < a.shape[k]:
        return inside_or(a, at, values[:k])
    return a.dtype(values[k][0]) if at[k] < 0 else a.dtype(values[k][1])


def pair_for_each_axis(values, rank):
    values = as_tuple(values)
    assert values, "padding has a value for both ends, or one for each"
    pairs = values if isinstance(values[0], tuple) else (values,)
    assert len(pairs) in (1, rank), "padding has a pair for all axes, or one for each"
    for pair in pairs:
        assert len(pair) in (1, 2), "padding has a value for both ends, or one for each"
    return tuple((pair[0], pair[-1]) for pair in (pairs * rank)[:rank])


def padded_from(i, size, mode):
    """The element that lies at an index which may be outside."""
    if mode == "edge":
        return max(min(i, size - 1), 0)
    if mode == "wrap":
        return i % max(size, 1)
    mirror = 2 * size - (2 if mode == "reflect" else 1)
    i %= max(mirror if mode == "reflect" else mirror + 1, 1)
    return i if i < size else mirror - i
