# Powers and roots.

# Up to this size of y, log(x) is precise enough with its cubic term rounded.
MODEST_POWER = 16

def pow_float(x, y):
    k, m = split_normal(x)
    s, excess = long_log_argument(m)
    z = s * s
    series = muladd(polynomial(z, LONG_LOG_F32, LONG_LOG_F64), z, 2 / 3)
    head, head_error = ordered_sum(k * like(x, LN2_HI), s + s)
    # 1 - s + z stands for 1/(1 + s).
    small = muladd(k, like(x, LN2_LO), muladd(excess, (s - 1) - z, head_error))
    hi, lo = pair_times(head, muladd(s * z, series, small), y)
    fraction, _, rounded = exp_of_pair(hi, lo)
    result = add_exponent(fraction, rounded)
    if not (is_positive_normal(x) & (abs(y) <= MODEST_POWER) & (abs(hi) < like(x, EXP_NORMAL))):
        result = any_pow(x, y)
    return result

def any_pow(x, y):
    """With the special cases of C's Annex F."""
    T = x.dtype
    k, m = split_any(abs(x))
    log_hi, log_lo = long_log(k, m)
    hi, lo = pair_times(where(abs(k) < inf, log_hi, k), log_lo, y)
    fraction, n, _ = exp_of_pair(saturate_exponent(hi), where(abs(hi) < like(x, EXP_SATURATED), lo, 0))
    size = where((y == 0) | ((abs(x) == 1) & (y == y)) | (x == 1), T(1), times_power_of_two(fraction, n))
    integral = is_integral(y)
    signed = where(integral & ~is_integral(0.5 * y), copysign(size, x), size)
    return where((x < 0) & (x > -inf) & ~integral, nan, signed)

def is_integral(x):
    """True of infinities too."""
    a = abs(x)
    all_integers = like(x, [2.0**23, 2.0**52])
    return (a >= all_integers) | ((a + all_integers) - all_integers == a)

def cbrt_float(x):
    k, m = split_exponent(abs(x))
    n = nearest_integer(k * (1 / 3))
    # The root is 2**n cbrt(w), for w = 2**j m and a j of -1, 0 or 1.
    j = muladd(n, -3, k)
    w = m * power_of_two(j)
    y = polynomial(m - 1, CBRT_F32, CBRT_F64) * where(j == 0, 1, where(j > 0, like(x, CBRT2), 1 / like(x, CBRT2)))
    if x.dtype == float64:
        y = muladd(w / (y * y) - y, 1 / 3, y)
    y = muladd(w / (y * y) - y, 1 / 3, y)
    return where(abs(k) < inf, copysign(y * power_of_two(n), x), x)

def hypot_float(x, y):
    squares = muladd(x, x, y * y)
    size = sqrt(squares)
    if not is_safe_sum(squares):
        scale, _ = scale_for_squares(x, y)
        a, b = x * scale, y * scale
        size = where((abs(x) == inf) | (abs(y) == inf), inf, sqrt(muladd(a, a, b * b)) / scale)
    return size

def is_safe_sum(total):
    """Whether a sum of sizes is far enough from overflow, and from losing bits to underflow."""
    return (total > like(total, [2.0**-100, 2.0**-960])) & (total < like(total, [2.0**126, 2.0**1022]))

def scale_for_squares(x, y):
    """An even power of two that makes x**2 + y**2 safe where it was not, and its exponent."""
    exponent = like(x, [100.0, 600.0])
    exponent = where(abs(x) + abs(y) > 1, -exponent, exponent)
    return power_of_two(exponent), exponent
