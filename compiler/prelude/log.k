# Logarithms and inverse hyperbolic functions.
#
# With x = 2**k (1 + f) and s = f/(2 + f), log(x) = k log(2) + 2 atanh(s), and 2 s = f - s f.


def log_float(x):
    k, m = split_exponent(x)
    f = m - 1
    s, rest = log_series(f)
    if x.dtype == float32 and has_fma():
        # log(2) happens to lie within 0.04 ULP of a float32.
        return muladd(k, like(x, LN2), muladd(s, rest, f))
    else:
        return log_from_parts(k, f, s * rest)


def log2_float(x):
    k, m = split_exponent(x)
    hi, lo = scaled_log1p(m - 1, LOG2_E, LOG2_E_HI, LOG2_E_LO)
    return (hi + lo) + k


def log10_float(x):
    k, m = split_exponent(x)
    hi, lo = scaled_log1p(m - 1, LOG10_E, LOG10_E_HI, LOG10_E_LO)
    return muladd(k, like(x, LOG10_2_HI), hi + muladd(k, like(x, LOG10_2_LO), lo))


def log1p_float(x):
    hi = 1 + x
    return copysign(log_of_pair(hi, x - (hi - 1), 0), x)


def asinh_float(x):
    return copysign(log_of_root_sum(abs(x), 1), x)


def acosh_float(x):
    return where(x < 1, nan, log_of_root_sum(x, -1))


def atanh_float(x):
    # (1 + a)/(1 - a) = 1 + 2 a + 2 a**2/(1 - a), where only the last term is rounded.
    a = abs(x)
    excess, excess_error = exact_sum(a + a, (a + a) * a / (1 - a))
    hi, lo = exact_sum(1, excess)
    return where(a > 1, nan, copysign(0.5 * log_of_pair(hi, lo + excess_error, 0), x))


def log_of_root_sum(a, one):
    """log(a + sqrt(a**2 + one)), where `one` is 1 or -1."""
    square, square_error = exact_product(a, a)
    w, w_error = exact_sum(square, one)
    root = sqrt(w)
    root_error = where(w > 0, (w_error + square_error - product_minus(root, root, w)) / (root + root), 0)
    hi, lo = exact_sum(a, root)
    # From here on the sum is 2 a, which may overflow.
    large = a > like(a, [2.0**12, 2.0**27])
    T = a.dtype
    return log_of_pair(where(large, a, hi), where(large, 0, lo + root_error), where(large, T(1), T(0)))


def log_of_pair(hi, lo, exponent):
    """log((hi + lo) 2**exponent)."""
    k, m = split_exponent(hi)
    s, rest = log_series(m - 1)
    # The quotient is NaN where hi is 0 or infinite, and k then decides the result.
    correction = lo / hi
    return log_from_parts(k + exponent, m - 1, muladd(s, rest, where(correction < 1, correction, 1)))


def log_series(f):
    """s and rest such that log(1 + f) = f + s rest."""
    s = f / (2 + f)
    z = s * s
    return s, muladd(z, polynomial(z, LOG_F32, LOG_F64), -f)


def log_from_parts(k, f, tail):
    """k log(2) + f + tail. Both parts of log(2) are positive, so an infinite k comes through."""
    return muladd(k, like(k, LN2_HI), f + muladd(k, like(k, LN2_LO), tail))


def scaled_log1p(f, scale, scale_hi, scale_lo):
    """log(1 + f) times a constant, as a pair."""
    s, rest = log_series(f)
    f_hi = truncated_half(f)
    return f_hi * like(f, scale_hi), muladd(muladd(s, rest, f - f_hi), like(f, scale), f_hi * like(f, scale_lo))


def long_log(k, m):
    """log(2**k m) as a pair with about 8 more bits than a float32, or 11 more than a float64."""
    s, excess = long_log_argument(m)
    z, z_error = exact_product(s, s)
    cube, cube_error = pair_times(z, z_error, s)
    term, term_error = pair_times(cube, cube_error, like(m, TWO_THIRDS_HI))
    higher = muladd(z, polynomial(z, LONG_LOG_F32, LONG_LOG_F64), like(m, TWO_THIRDS_LO))
    head, head_error = ordered_sum(k * like(m, LN2_HI), s + s)
    hi, lo = ordered_sum(head, term)
    small = muladd(k, like(m, LN2_LO), head_error + lo + term_error - excess / (1 + s))
    return ordered_sum(hi, muladd(cube, higher, small))


def long_log_argument(m):
    """s = (m - 1)/(m + 1), and the division's excess, which adds excess/(1 + s) to the logarithm."""
    f = m - 1
    s = f / (m + 1)
    return s, product_minus(s, f, muladd(s, -2, f))
