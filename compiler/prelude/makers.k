# Functions that make arrays from sizes and rules.


def np_zeros_like(a, dtype, shape):
    return full_like(a, 0, dtype, shape=shape)


def np_ones_like(a, dtype, shape):
    return full_like(a, 1, dtype, shape=shape)


def np_empty_like(a, dtype, shape):
    return empty(a.shape if shape is None else shape, a.dtype if dtype is None else dtype)


def np_full_like(a, fill_value, dtype, shape):
    return full(a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype)


def np_ascontiguousarray(a, dtype):
    return as_view(atleast_1d(array(a, dtype)), a)


def float_range(start, stop, step, T):
    """As NumPy does, this steps by the distance between the first two, which are rounded."""
    assert step != 0, "a step cannot be zero"
    start, step = float64(start), float64(step)
    counts, first = arange(max(int(ceil((stop - start) / step)), 0)), T(start)
    return first + result_type(first, float32 if is_inexact(T) else T)(counts) * (T(start + step) - first)


def np_linspace(start, stop, num, endpoint, retstep, dtype):
    T, num = result_type(start, stop, 0.0), as_index(num)
    start, stop, gaps = T(start), T(stop), num - int(bool(endpoint))
    assert num >= 0, "the number of samples cannot be negative"
    step = (stop - start) / max(gaps, 1)
    i = expand_dims(arange(num), tuple(range(1, 1 + step.ndim)))
    samples = where((i == gaps) & (i > 0), stop, step.real.dtype(i) * step + start)
    samples = cast(samples if dtype is None or is_inexact(dtype) else floor(samples), dtype)
    return (samples, where(gaps > 0, step, nan)) if retstep else samples


def np_logspace(start, stop, num, endpoint, base, dtype):
    return cast(power(base, linspace(start, stop, num, endpoint)), dtype)


def np_eye(N, M, k, dtype):
    return cast(tabulate(at[1] - at[0] == as_index(k) for at in (N, N if M is None else M)), dtype)


def np_identity(n, dtype):
    return eye(n, dtype=dtype)


def np_tri(N, M, k, dtype):
    return cast(tabulate(at[1] - at[0] <= as_index(k) for at in (N, N if M is None else M)), dtype)


def np_tril(m, k):
    return triangle(m, lambda distance: distance <= as_index(k))


def np_triu(m, k):
    return triangle(m, lambda distance: distance >= as_index(k))


def triangle(m, is_kept):
    shape = m.shape * 2 if m.ndim == 1 else m.shape
    return tabulate(m[at[-m.ndim :]] if is_kept(at[-1] - at[-2]) else m.dtype(0) for at in shape)


def np_diag(v, k):
    assert v.ndim <= 2, "`diag` takes a vector or a matrix"
    if v.ndim == 2:
        return diagonal(v, k)
    size = len(v) + abs(as_index(k))
    return tabulate(v[min(at[0], at[1])] if at[1] - at[0] == k else v.dtype(0) for at in (size, size))


def np_meshgrid(xi, sparse, indexing):
    lines = tuple(ravel(asarray(x)) for x in xi)
    rank = len(lines)
    axes = (1, 0) + tuple(range(2, rank)) if indexing == "xy" and rank > 1 else tuple(range(rank))
    if sparse:
        return tuple(copy(expand_dims(line, other_axes((k,), rank))) for line, k in zip(lines, axes))
    shape = tuple(len(lines[k]) for k in axes)
    return tuple(tabulate(line[at[k]] for at in shape) for line, k in zip(lines, axes))


def np_mgrid(items):
    return grid_lines(items)[0] if len(items) == 1 else stack(meshgrid(*grid_lines(items), indexing="ij"))


def np_ogrid(items):
    return grid_lines(items)[0] if len(items) == 1 else meshgrid(*grid_lines(items), indexing="ij", sparse=True)


def grid_lines(items):
    for item in items:
        assert isinstance(item, tuple), "a grid takes slices, like `0:n` or `0:1:5j`"
    lines = tuple(slice_values(item) for item in items)
    return tuple(cast(line, result_type(*lines)) for line in lines)


def slice_values(parts):
    start, stop, step = parts
    start, step = 0 if start is None else start, 1 if step is None else step
    assert stop is not None, "this slice needs a stop"
    return linspace(start, stop, int(abs(step))) if is_complex(step) else arange(start, stop, step)


def np_indices(dimensions, dtype):
    return stack(tuple(tabulate(at[k] for at in dimensions) for k in range(len(dimensions))), dtype=dtype)


def np_fromfunction(function, shape, dtype):
    return function(*tuple(cast(tabulate(at[k] for at in shape), dtype) for k in range(len(shape))))


def np_hanning(M):
    return cosine_window(M, 0.5, 0.5, 0.0)


def np_hamming(M):
    return cosine_window(M, 0.54, 0.46, 0.0)


def np_blackman(M):
    return cosine_window(M, 0.42, 0.5, 0.08)


def cosine_window(size, level, first, second):
    size = as_index(size)
    phase = pi * float64(arange(1 - size, size, 2)) / max(size - 1, 1)
    window = level + first * cos(phase)
    return where(size == 1, 1.0, window + second * cos(2 * phase) if second else window)


def np_vander(x, N, increasing):
    assert x.ndim == 1, "`vander` takes a vector"
    T = result_type(x, int64)
    powers = cumprod(tabulate(T(x[at[0]]) if at[1] > 0 else T(1) for at in (len(x), len(x) if N is None else N)), 1)
    return powers if increasing else fliplr(powers)


def np_geomspace(start, stop, num, endpoint):
    start, stop = float64(start), float64(stop)
    assert start.ndim == 0 and stop.ndim == 0, "`geomspace` takes two numbers"
    assert start != 0 and sign(start) == sign(stop), "the ends of a geometric sequence have one sign, and are not 0"
    samples, i = sign(start) * logspace(log10(abs(start)), log10(abs(stop)), num, endpoint), arange(num)
    return where(i == 0, start, where((i == num - 1) & endpoint, stop, samples))
