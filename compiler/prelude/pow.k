# Powers and roots.

# With x = 2**k m, the short path is taken where (y**2 + 1)(k**2 + POW_SLACK) < POW_REACH. That one test says that x
# is positive and normal, that the result is normal, and that |y| < 10, so that log(x) needs only 4 more bits.
POW_REACH = [122.0**2, 1015.0**2]
POW_SLACK = [148.0, 10201.0]


def pow_float(x, y):
    k, m = split_normal(x)
    hi, lo, estimate = fused_log_times(k, m, y) if has_fma() else unfused_log_times(k, m, y)
    fraction, _, rounded = exp_near(hi, lo, estimate)
    result = add_exponent(fraction, rounded)
    if not muladd(y, y, 1) * muladd(k, k, like(x, POW_SLACK)) < like(x, POW_REACH):
        result = any_pow(x, y)
    return result


def fused_log_times(k, m, y):
    """y log(2**k m) as a pair, and an estimate of it that is ready early."""
    s, excess = long_log_argument(m)
    head, head_error = ordered_sum(k * like(m, LN2_HI), s + s)
    # 1 - s + s**2 stands for 1/(1 + s).
    hi, lo = pair_times(head, add_log_tail(k, s, muladd(excess, (s - 1) - s * s, head_error)), y)
    return hi, lo, hi


def unfused_log_times(k, m, y):
    """The same, with factors cut to half of their bits so that the leading products are exact."""
    f = m - 1
    s = f / (m + 1)
    s_hi, f_hi, y_hi = truncated_half(s), truncated_half(f), truncated_half(y)
    remainder = (f - (s_hi + s_hi)) - s_hi * f_hi - s_hi * (f - f_hi)
    whole = k * like(m, LN2_HI)
    rough = whole + (s_hi + s_hi)
    head = truncated_half(rough)
    tail = add_log_tail(k, s, ((whole - head) + (s_hi + s_hi)) + remainder * (1 - s))
    return y_hi * head, (y - y_hi) * head + y * tail, y * rough


def add_log_tail(k, s, small):
    """`small` plus the terms of the logarithm after k LN2_HI + 2 s."""
    z = s * s
    series = muladd(polynomial(z, LONG_LOG_F32, LONG_LOG_F64), z, 2 / 3)
    return muladd(s * z, series, muladd(k, like(s, LN2_LO), small))


def any_pow(x, y):
    """With the special cases of C's Annex F."""
    T = x.dtype
    k, m = split_any(abs(x))
    log_hi, log_lo = long_log(k, m)
    hi, lo = pair_times(where(abs(k) < inf, log_hi, k), log_lo, y)
    fraction, n = exp_of_pair(saturate_exponent(hi), where(abs(hi) < like(x, EXP_SATURATED), lo, 0))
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
