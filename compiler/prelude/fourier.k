# Fourier transforms of any length.


def np_fft_fft(a, n, axis, norm):
    return transform(a, n, axis, False, norm)


def np_fft_ifft(a, n, axis, norm):
    return transform(a, n, axis, True, norm)


def np_fft_rfft(a, n, axis, norm):
    assert not is_complex(a), "`rfft` takes real numbers; use `fft`"
    return transform(a, n, axis, False, norm, is_half=True)


def np_fft_irfft(a, n, axis, norm):
    k = one_axis(axis, a.ndim)
    size = 2 * (a.shape[k] - 1) if n is None else as_index(n)
    # Each term of the upper half has the same real part as its mirror image, so the lower half can count twice.
    half = cut(as_complex(a), k, None, max(size, 0) // 2 + 1)
    doubled = tabulate(half[at].real if at[k] == 0 or 2 * at[k] == size else half[at] + half[at] for at in half.shape)
    return transform(doubled, size, k, True, norm, is_real=True)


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


def transform(a, n, axis, is_inverse, norm, is_half=False, is_real=False):
    """With only the first half of the result, or only its real part."""
    assert norm in (None, "backward", "ortho", "forward"), "`norm` is one of None, 'backward', 'ortho' and 'forward'"
    k, T = one_axis(axis, a.ndim), as_float(a).real.dtype
    size = a.shape[k] if n is None else as_index(n)
    assert size > 0, "a transform needs at least one point"
    scale = T(1 / sqrt(float(size)) if norm == "ortho" else 1 / size if is_inverse != (norm == "forward") else 1)
    finish = (
        lambda z: z.real * scale if is_real else complex(z.real * scale, z.imag * (-scale if is_inverse else scale))
    )
    results = empty(replaced(a.shape, k, size // 2 + 1 if is_half else size), T if is_real else result_type(T, 1j))
    lines = moveaxis(conj(as_float(a)) if is_inverse else as_float(a), k, -1)
    (transform_in_passes if in_shader() else transform_lines)(lines, size, moveaxis(results, k, -1), finish)
    return results
