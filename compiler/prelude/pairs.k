# Arithmetic that keeps its rounding error. A pair (hi, lo) stands for the unrounded sum hi + lo.


def ordered_sum(a, b):
    """a + b as a pair, where a is zero or its exponent is at least that of b (Dekker)."""
    hi = a + b
    return hi, (a - hi) + b


def exact_sum(a, b):
    """a + b as a pair (Knuth)."""
    hi = a + b
    from_b = hi - a
    return hi, (a - (hi - from_b)) + (b - from_b)


def high_half(x):
    """x rounded to half of its bits. What is left fits in as many, so products of halves are exact."""
    return truncated_half(from_bits(to_bits(x) + (2**11 if x.dtype == float32 else 2**26)))


def truncated_half(x):
    """A cheaper `high_half`. The product of two rests may round."""
    if x.dtype == float32:
        return from_bits(to_bits(x) & (2**32 - 2**12))
    else:
        return from_bits(to_bits(x) & (2**64 - 2**27))


def product_minus(a, b, c):
    """a * b - c with the product unrounded, for a c that is close to it."""
    if has_fma():
        return muladd(a, b, -c)
    else:
        a_hi, b_hi = high_half(a), high_half(b)
        a_lo, b_lo = a - a_hi, b - b_hi
        return (a_hi * b_hi - c) + a_hi * b_lo + a_lo * b_hi + a_lo * b_lo


def exact_product(a, b):
    hi = a * b
    return hi, product_minus(a, b, hi)


def pair_times(hi, lo, factor):
    product, error = exact_product(hi, factor)
    return product, muladd(lo, factor, error)
