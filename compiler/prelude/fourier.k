# Fourier transforms of any length.


def np_fft_fft(a, n, axis, norm):
    return transform(a, n, axis, False, norm)


def np_fft_ifft(a, n, axis, norm):
    return transform(a, n, axis, True, norm)


def np_fft_rfft(a, n, axis, norm):
    assert not is_complex(a), "`rfft` takes real numbers; use `fft`"
    spectrum, k = transform(a, n, axis, False, norm), one_axis(axis, a.ndim)
    return cut(spectrum, k, None, spectrum.shape[k] // 2 + 1)


def np_fft_irfft(a, n, axis, norm):
    k = one_axis(axis, a.ndim)
    size = 2 * (a.shape[k] - 1) if n is None else as_index(n)
    assert size > 0, "a transform needs at least one point"
    half = with_length(as_complex(a), size // 2 + 1, k)
    whole = concatenate((half, conj(flip(cut(half, k, 1, (size + 1) // 2), k))), k)
    return copy(transform(whole, None, k, True, norm).real)


def np_fft_hfft(a, n, axis, norm):
    return fft.irfft(conj(a), n, axis, opposite(norm))


def np_fft_ihfft(a, n, axis, norm):
    return conj(fft.rfft(a, n, axis, opposite(norm)))


def opposite(norm):
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def np_fft_fftn(a, s, axes, norm):
    return transforms(a, lengths_and_axes(a, s, axes), False, norm)


def np_fft_ifftn(a, s, axes, norm):
    return transforms(a, lengths_and_axes(a, s, axes), True, norm)


def np_fft_rfftn(a, s, axes, norm):
    steps = lengths_and_axes(a, s, axes)
    return transforms(fft.rfft(a, *steps[-1], norm), steps[:-1], False, norm)


def np_fft_irfftn(a, s, axes, norm):
    steps = lengths_and_axes(a, s, axes)
    return fft.irfft(transforms(a, steps[:-1], True, norm), *steps[-1], norm)


def np_fft_fft2(a, s, axes, norm):
    return fft.fftn(a, s, (-2, -1) if axes is None else axes, norm)


def np_fft_ifft2(a, s, axes, norm):
    return fft.ifftn(a, s, (-2, -1) if axes is None else axes, norm)


def np_fft_rfft2(a, s, axes, norm):
    return fft.rfftn(a, s, (-2, -1) if axes is None else axes, norm)


def np_fft_irfft2(a, s, axes, norm):
    return fft.irfftn(a, s, (-2, -1) if axes is None else axes, norm)


def np_fft_fftfreq(n, d):
    assert as_index(n) > 0, "a transform needs at least one point"
    k = arange(n)
    return where(k < (n + 1) // 2, k, k - n) * (1.0 / (n * float64(d)))


def np_fft_rfftfreq(n, d):
    assert as_index(n) > 0, "a transform needs at least one point"
    return arange(n // 2 + 1) * (1.0 / (n * float64(d)))


def np_fft_fftshift(x, axes):
    axes = normal_axes(axes, x.ndim)
    return roll(x, tuple(x.shape[k] // 2 for k in axes), axes)


def np_fft_ifftshift(x, axes):
    axes = normal_axes(axes, x.ndim)
    return roll(x, tuple(-(x.shape[k] // 2) for k in axes), axes)


def lengths_and_axes(a, lengths, axes):
    axes = normal_axes(tuple(range(-len(lengths), 0)) if axes is None and lengths is not None else axes, a.ndim)
    assert axes and (lengths is None or len(lengths) == len(axes)), "a transform has some axes, and a length for each"
    return tuple(zip((None,) * len(axes) if lengths is None else lengths, axes))


def transforms(a, steps, is_inverse, norm):
    for n, axis in steps[::-1]:
        a = transform(a, n, axis, is_inverse, norm)
    return a


def as_complex(a):
    return cast(a, result_type(as_float(a), 1j))


def with_length(a, n, axis):
    """Cut off, or filled up with zeros."""
    return tabulate(a[at] if at[axis] < a.shape[axis] else a.dtype(0) for at in replaced(a.shape, axis, n))


def transform(a, n, axis, is_inverse, norm):
    assert norm in (None, "backward", "ortho", "forward"), "`norm` is one of None, 'backward', 'ortho' and 'forward'"
    k = one_axis(axis, a.ndim)
    size = a.shape[k] if n is None else as_index(n)
    assert size > 0, "a transform needs at least one point"
    a = as_complex(a) if n is None else with_length(as_complex(a), size, k)
    spectrum = conj(forward(conj(a), k)) if is_inverse else forward(a, k)
    if norm == "ortho":
        return spectrum / sqrt(float(size))
    return spectrum / float(size) if is_inverse != (norm == "forward") else spectrum


def forward(a, axis):
    """A length that is no power of two becomes a convolution with a chirp, as Bluestein found. The chirp is transformed
    as one more row, and the way back is the same way again, so that the code has one transform and not four."""
    lines = moveaxis(a, axis, -1)
    count, n = size_of(lines.shape[:-1]), lines.shape[-1]
    is_padded, m = n & (n - 1) != 0, int64(1)
    while m < (2 * n - 1 if is_padded else n):
        m *= 2
    roots = half_turns(arange(m // 2), m // 2, a.dtype)
    chirp = half_turns(arange(n if is_padded else 0) ** 2 % (2 * n), n, a.dtype)
    rows = zeros((count + int(is_padded), m), a.dtype)
    rows[:count, :n] = reshaped(lines, (count, n))
    if is_padded:
        rows[:count, :n] *= chirp
        rows[count, :n], rows[count, m - n + 1 :] = conj(chirp), conj(chirp[:0:-1])
    for turn in range(1 + int(is_padded)):
        if turn > 0:
            response = rows[count] / float(m)
            rows[:count] = conj(rows[:count] * response)
        for i in range(len(rows) - turn):
            rows[i] = stockham(rows[i], roots)
    if is_padded:
        rows[:count, :n] = conj(rows[:count, :n]) * chirp
    return moveaxis(reshaped(rows[:count, :n], lines.shape), -1, axis)


def half_turns(k, n, dtype):
    """exp(-i pi k / n)"""
    angles = tabulate(-pi * float(k[at]) / float(n) for at in k.shape)
    return dtype(complex(cos(angles), sin(angles)))


def stockham(line, roots):
    """Each pass halves the length of the transforms that are left, and leaves the results in order."""
    old, new = copy(line), empty_like(line)
    half, stride = int64(len(line)) >> 1, int64(1)
    while half > 0:
        for p in range(half):
            root = roots[p * stride]
            for q in range(stride):
                u, v = old[stride * p + q], old[stride * (p + half) + q]
                new[stride * 2 * p + q], new[stride * (2 * p + 1) + q] = u + v, (u - v) * root
        old, new, half, stride = new, old, half >> 1, stride * 2
    return old
