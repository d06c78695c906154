# The fast Fourier transform itself. It works on strips of a matrix, with a column in each lane, and with real and
# imaginary parts apart, so that nothing moves between lanes.

# The columns of a strip.
STRIP = 8
# A strip of up to this many rows stays in the cache.
TALLEST_STRIP = 2048
# A pass costs its radix, so beyond this a convolution is quicker.
GREATEST_RADIX = 61

# For the columns of one length. `passes` has each radix with the distance between a butterfly's rows, and ends with 0.
Plan = namedtuple("Plan", "passes, roots, places")
# The factors between the two steps are products of one for the strip and one for the column within it.
Twiddles = namedtuple("Twiddles", "coarse, fine")


def transform_lines(lines, n, results, finish):
    """Stores in each line of `results` what `finish` makes of the start of a line's transform of n points.

    Short lines go side by side, as the columns of one strip. Any other is a matrix, whose columns are transformed, and
    then its rows. A length with a large prime factor becomes a convolution with a chirp, as Bluestein found. The
    chirp's own transform comes first, as one more line, so that the code has one transform and not three."""
    T, n, given, kept = results.real.dtype, int64(n), min(lines.shape[-1], n), results.shape[-1]
    count = lines.shape[-2] if lines.ndim > 1 else 1
    is_padded = has_large_factor(n)
    m = padded_length(2 * n - 1) if is_padded else n
    together = STRIP if count >= STRIP and m <= TALLEST_STRIP and not is_padded else 1
    width = int64(1) if together > 1 else middle_divisor(m)
    plan, twiddles = plan_for(m // width, width, T), twiddles_for(m // width, width, T)
    chirps = chirps_for(n if is_padded else 0, m if is_padded else 0, T)
    # The last strip of a matrix may reach past its end.
    signal, side = empty((2, 2, m * together + STRIP * width), T), int64(0)
    groups = (count + together - 1) // together
    for group in range(-int(is_padded), size_of(lines.shape[:-2]) * groups):
        outer = unravelled(max(group, 0) // max(groups, 1), lines.shape[:-2]) if lines.ndim > 2 else ()
        first = min(max(group, 0) % max(groups, 1) * together, count - together)
        line_at = lambda k: outer + (first + k,) if lines.ndim > 1 else ()
        signal[side, :, given * together :] = 0
        if group < 0:
            signal[side, 0], signal[side, 1] = 1, 0
        elif together > 1:
            for j in range(given):
                for k in range(STRIP):
                    z = lines[line_at(k) + (j,)]
                    signal[side, 0, STRIP * j + k], signal[side, 1, STRIP * j + k] = z.real, z.imag
        else:
            for j in range(given):
                z = lines[line_at(0) + (j,)]
                signal[side, 0, j], signal[side, 1, j] = z.real, -z.imag if is_padded else z.imag
        for turn in range(int(group < 0), 3 if is_padded and group >= 0 else 1 + int(group < 0)):
            for j in range(m if is_padded else 0):
                z = times(signal[side, 0, j], -signal[side, 1, j], chirps[turn & 1, 0, j], chirps[turn & 1, 1, j])
                signal[side, 0, j], signal[side, 1, j] = z
            for step in range(0 if turn == 2 else 2 if width > 1 else 1):
                transform_columns(signal, side, m // width, width * together, step, plan, twiddles)
                side ^= 1
        if group < 0:
            for j in range(m):
                chirps[1, 0, j], chirps[1, 1, j] = signal[side, 0, j] / T(m), -signal[side, 1, j] / T(m)
        elif together > 1:
            for j in range(kept):
                for k in range(STRIP):
                    z = complex(signal[side, 0, STRIP * j + k], signal[side, 1, STRIP * j + k])
                    results[line_at(k) + (j,)] = finish(z)
        else:
            for j in range(kept):
                results[line_at(0) + (j,)] = finish(complex(signal[side, 0, j], signal[side, 1, j]))


def transform_columns(signal, side, height, width, step, plan, twiddles):
    """From one side of the signal to the other. The second step takes the transpose of what the first made."""
    size, columns, down, across = (height, width, width, 1) if step == 0 else (width, height, 1, width)
    strip, spare = empty((size, 2, STRIP), signal.dtype), empty((min(size, GREATEST_RADIX), 2, STRIP), signal.dtype)
    # What a strip writes past the end of a row is overwritten by the first strip, so that comes last.
    for number in reversed(range((columns + STRIP - 1) // STRIP)):
        first = int64(number * STRIP)
        for j in range(size):
            for k in range(STRIP):
                at = j * down + (first + k) * across
                strip[j, 0, k], strip[j, 1, k] = signal[side, 0, at], signal[side, 1, at]
        transform_strip(strip, spare, plan.passes[step], plan.roots[step])
        for j in range(size):
            row, to = plan.places[step, j], j * columns + first
            if step == 0 and len(twiddles.fine) > 0:
                coarse = twiddles.coarse[0, number, j], twiddles.coarse[1, number, j]
                for k in range(STRIP):
                    twiddle = times(twiddles.fine[j, 0, k], twiddles.fine[j, 1, k], *coarse)
                    strip[row, 0, k], strip[row, 1, k] = times(strip[row, 0, k], strip[row, 1, k], *twiddle)
            for k in range(STRIP):
                signal[side ^ 1, 0, to + k] = strip[row, 0, k]
            for k in range(STRIP):
                signal[side ^ 1, 1, to + k] = strip[row, 1, k]


def transform_strip(strip, spare, passes, roots):
    """In place, by decimation in frequency, which leaves the rows in the order of `Plan.places`."""
    blocks, number = int64(1), int64(0)
    while passes[number, 0] > 0:
        radix, gap = passes[number, 0], passes[number, 1]
        for small in (2, 3, 4, 5):
            if radix == small:
                for p in range(gap):
                    turns = tuple((roots[0, j * p * blocks], roots[1, j * p * blocks]) for j in range(1, small))
                    for block in range(blocks):
                        small_butterfly(strip, block * small * gap + p, gap, turns)
        if radix > 5:
            for p in range(gap):
                for block in range(blocks):
                    butterfly(strip, spare, block * radix * gap + p, gap, radix, roots, p * blocks, gap * blocks)
        blocks, number = blocks * radix, number + 1


def small_butterfly(strip, first, gap, turns):
    rows = tuple(first + j * gap for j in range(len(turns) + 1))
    for k in range(STRIP):
        spectrum = small_transform(tuple(complex(strip[row, 0, k], strip[row, 1, k]) for row in rows))
        strip[first, 0, k], strip[first, 1, k] = spectrum[0].real, spectrum[0].imag
        for row, z, turn in zip(rows[1:], spectrum[1:], turns):
            strip[row, 0, k], strip[row, 1, k] = times(z.real, z.imag, *turn)


def small_transform(z):
    """Of 2 to 5 points."""
    n = len(z)
    if n == 2:
        return z[0] + z[1], z[0] - z[1]
    if n == 4:
        turned = complex((z[1] - z[3]).imag, (z[3] - z[1]).real)
        return z[0] + z[2] + (z[1] + z[3]), z[0] - z[2] + turned, z[0] + z[2] - (z[1] + z[3]), z[0] - z[2] - turned
    total, lower, upper = z[0], (), ()
    for j in tuple(range(1, n // 2 + 1)):
        total, even, odd = total + (z[j] + z[n - j]), z[0], -z[0].dtype(0)
        for i in tuple(range(1, n // 2 + 1)):
            cosine, sine = small_root(i * j % n, n)
            even, odd = plus_multiple(even, z[i] + z[n - i], cosine), plus_multiple(odd, z[i] - z[n - i], sine)
        turned = complex(odd.imag, -odd.real)
        lower, upper = lower + (even + turned,), (even - turned,) + upper
    return (total,) + lower + upper


def small_root(k, n):
    """The cosine and sine of k thirds or fifths of a turn. Those of a rounded angle would bias every pass one way."""
    fifths = (0.30901699437494745, 0.9510565162951535), (-0.8090169943749475, 0.5877852522924731)
    cosine, sine = (-0.5, 0.8660254037844386) if n == 3 else fifths[min(k, n - k) - 1]
    return cosine, sine if 2 * k < n else -sine


def plus_multiple(total, z, factor):
    return complex(muladd(z.real, factor, total.real), muladd(z.imag, factor, total.imag))


def butterfly(strip, rows, first, gap, radix, roots, turn, unit):
    """Of any odd radix, whose own root of unity is at `unit`. Results `j` and `radix - j` share their products."""
    for i in range(radix):
        for k in range(STRIP):
            rows[i, 0, k], rows[i, 1, k] = strip[first + i * gap, 0, k], strip[first + i * gap, 1, k]
    for j in range(radix // 2 + 1):
        mirror = radix - j if j > 0 else int64(0)
        for k in range(STRIP):
            ac, bc, ad, bd, at = rows[0, 0, k], rows[0, 1, k], strip.dtype(0), strip.dtype(0), int64(0)
            for i in range(1, radix):
                at += j * unit - (radix * unit if at + j * unit >= radix * unit else 0)
                a, b, c, d = rows[i, 0, k], rows[i, 1, k], roots[0, at], roots[1, at]
                ac, bc, ad, bd = muladd(a, c, ac), muladd(b, c, bc), muladd(a, d, ad), muladd(b, d, bd)
            for i, re, im in ((mirror, ac + bd, bc - ad), (j, ac - bd, bc + ad)):
                z = times(re, im, roots[0, i * turn], roots[1, i * turn])
                strip[first + i * gap, 0, k], strip[first + i * gap, 1, k] = z


def times(a, b, c, d):
    """The parts of `(a + bi) * (c + di)`."""
    return muladd(a, c, -(b * d)), muladd(a, d, b * c)


def root_of_unity(k, n, dtype):
    """The parts of `exp(-2 pi i k / n)`, for k below n. Whole quarter turns come off exactly."""
    quarters = rint(k * (4 / float64(n)))
    rest = (4 * k - quarters * float64(n)) * (pi / 2 / float64(n))
    quadrant = to_bits(quarters + like(quarters, ROUNDER))
    return dtype(quarter_turn_sine(quadrant + 1, rest)), dtype(-quarter_turn_sine(quadrant, rest))


def least_factor(n):
    """Or some number above the greatest radix."""
    factor = int64(2)
    while factor <= GREATEST_RADIX and n % factor != 0:
        factor += 1
    return factor


def has_large_factor(n):
    while n > 1 and least_factor(n) <= GREATEST_RADIX:
        n //= least_factor(n)
    return bool(n > 1)


def padded_length(least):
    power = 1 << bit_length(uint64(least - 1))
    return power // 4 * 3 if power // 4 * 3 >= least else power


def middle_divisor(n):
    divisor = int64(sqrt(float64(n)))
    while n % divisor != 0:
        divisor -= 1
    return divisor


def plan_for(height, width, dtype):
    passes, roots, places = zeros((2, 64, 2), int64), empty((2, 2, height), dtype), zeros((2, height), int64)
    for step in range(2 if width > 1 else 1):
        size = height if step == 0 else width
        for k in range(size):
            roots[step, 0, k], roots[step, 1, k] = root_of_unity(float64(k), size, dtype)
        gap, blocks, number = size, int64(1), int64(0)
        while gap > 1:
            radix = int64(4) if gap & 3 == 0 else least_factor(gap)
            gap //= radix
            passes[step, number, 0], passes[step, number, 1] = radix, gap
            for k in range(blocks, blocks * radix):
                places[step, k] = places[step, k - blocks] + gap
            blocks, number = blocks * radix, number + 1
    return Plan(passes, roots, places)


def twiddles_for(height, width, dtype):
    rows = height if width > 1 else int64(0)
    coarse, fine = empty((2, (width + STRIP - 1) // STRIP, rows), dtype), empty((rows, 2, STRIP), dtype)
    for number in range(coarse.shape[1]):
        for j in range(rows):
            turn = float64(j) * float64(number * STRIP)
            coarse[0, number, j], coarse[1, number, j] = root_of_unity(turn, height * width, dtype)
    for j in range(rows):
        for k in range(STRIP):
            fine[j, 0, k], fine[j, 1, k] = root_of_unity(float64(j) * float64(k), height * width, dtype)
    return Twiddles(coarse, fine)


def chirps_for(n, m, dtype):
    """The chirp, and what the convolution is with: its conjugate, on both sides of 0."""
    chirps, square = zeros((2, 2, m), dtype), int64(0)
    turns = empty(n, float64)
    for k in range(n):
        turns[k], square = square, square + 2 * k + 1
        square -= 2 * n if square >= 2 * n else 0
    for k in range(n):
        chirps[0, 0, k], chirps[0, 1, k] = root_of_unity(turns[k], 2 * n, dtype)
    for k in range(n):
        for at in (k, m - k if k > 0 else 0):
            chirps[1, 0, at], chirps[1, 1, at] = chirps[0, 0, k], -chirps[0, 1, k]
    return chirps
