# The Fourier transform of shaders, which is Stockham's. It has a pass for each factor of the length, in which every
# element of every line is made by itself. Positions are int32 and roots have the lines' precision, which a GPU has.

# A pass costs its radix for each element. More terms than this would take a GPU over a second.
MOST_TERMS = 1 << 33


def transform_in_passes(lines, n, results, finish):
    """As `transform_lines`."""
    T, count = results.real.dtype, size_of(lines.shape[:-1])
    roots = empty(n, result_type(T, 1j))
    for k in range(n):
        roots[k] = near_root_of_unity(k, n, T)
    signal, other = empty((count, n), roots.dtype), empty((count, n), roots.dtype)
    for line in range(count):
        for j in range(n):
            signal[line, j] = roots.dtype(lines[line_of(line, lines) + (j,)] if j < lines.shape[-1] else lines.dtype(0))
    # A host can count the turns of this loop, since every radix is at least 2.
    done, least = int64(1), int64(1)
    while least < n:
        if done < n:
            first = next_radix(n // done)
            second = next_radix(n // done // first)
            assert max(first, second) * signal.size <= MOST_TERMS, "for a GPU, the length's prime factors are too large"
            stockham_pass(signal, other, roots, int32(done), int32(first))
            stockham_pass(other, signal, roots, int32(done * first), int32(second))
            done *= first * second
        least *= 4
    for line in range(count):
        for j in range(results.shape[-1]):
            results[line_of(line, lines) + (j,)] = finish(signal[line, j])


def line_of(number, lines):
    return unravelled(number, lines.shape[:-1]) if lines.ndim > 1 else ()


def stockham_pass(signal, merged, roots, done, radix):
    """Each line holds transforms of `done` points, interleaved. This merges every `radix` of them."""
    size = done * radix
    gap = int32(len(roots)) // size
    for line in range(len(merged)):
        for j in range(len(roots)):
            k = int32(j) // gap
            first = k % done * radix * gap + int32(j) - k * gap
            total, turn = signal[line, first], int32(0)
            for term in range(1, radix):
                turn += k - where(turn + k >= size, size, int32(0))
                total += signal[line, first + int32(term) * gap] * roots[turn * gap]
            merged[line, j] = total


def next_radix(n):
    """4, or else the least prime factor, or 1."""
    n, factor = int32(n), int32(3)
    while n & 1 == 1 and factor * factor <= n and n % factor != 0:
        factor += 2
    return int64(4 if n & 3 == 0 else 2 if n & 1 == 0 else factor if n % factor == 0 else n)


def near_root_of_unity(k, n, dtype):
    """`exp(-2 pi i k / n)`, for k below n. Whole quarter turns come off exactly."""
    quarters = (4 * int64(k) + n // 2) // n
    rest = dtype(4 * int64(k) - quarters * n) / dtype(n) * dtype(pi / 2)
    quadrant = to_bits(rest).dtype(quarters)
    return complex(quarter_turn_sine(quadrant + 1, rest), -quarter_turn_sine(quadrant, rest))
