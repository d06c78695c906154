# The gamma function and its logarithm.
#
# A small x is stepped to within 1/2 of 2, by gamma(x + 1) = x gamma(x). A large one takes Stirling's series and, if
# negative, gamma(-a) gamma(a) = -pi/(a sin(pi a)).

# Every factorial that a float holds exactly is below this, and comes out exact.
STIRLING_FROM = [14.0, 24.0]


def gamma_float(x):
    if abs(x) < like(x, STIRLING_FROM):
        log_near_two, steps = step_to_two(x)
        near_two = normal_exp(log_near_two)
        y = where(x < 1.5, near_two / steps, near_two * steps)
    else:
        # Both signs have left the range of floats by here.
        hi, lo = stirling(at_most(abs(x), like(x, [50.0, 200.0])))
        fraction, n = exp_of_pair(hi, lo)
        y = times_power_of_two(where(x < 0, reflection(-x) / fraction, fraction), where(x < 0, -n, n))
    return where((x < 0) & is_integral(x), nan, y)


def lgamma_float(x):
    T = x.dtype
    if abs(x) < like(x, STIRLING_FROM):
        hi, factor = step_to_two(x)
        lo, divide = T(0), x < 1.5
    else:
        hi, lo = stirling(abs(x))
        hi, lo, factor = where(x < 0, -hi, hi), where(x < 0, -lo, lo), where(x < 0, reflection(-x), 1)
        divide = False
    log_factor = log(abs(factor))
    y = hi + (where(abs(lo) < inf, lo, 0) + where(divide, -log_factor, log_factor))
    return where((x == inf) | ((x < 0) & is_integral(x)), inf, y)


def step_to_two(x):
    """lgamma(2 + t) for the t nearest to 0 that is x less an integer, and the product of the steps between."""
    T = x.dtype
    t = x - nearest_integer(x)
    t = where(x == 1.5, -0.5, t)
    # The factors are x, x + 1 ... t + 1 below 2, and t + 2 ... x - 1 above it.
    factor, end = where(x < 1.5, x, t + 2), where(x < 1.5, t + 1.5, x - 0.5)
    hi, lo = T(1), T(0)
    while factor < end:
        hi, lo = pair_times(hi, lo, factor)
        factor += 1
    return t * polynomial(t, LGAMMA_F32, LGAMMA_F64), copysign(hi + lo, hi)


def stirling(a):
    """lgamma(a) as a pair: (a - 1/2)(log(a) - 1) + log(2 pi)/2 - 1/2 + P(1/a**2)/a."""
    k, m = split_normal(a)
    log_hi, log_lo = long_log(k, m)
    product, product_error = pair_times(log_hi - 1, log_lo, a - 0.5)
    offset, offset_error = like(a, STIRLING_OFFSET_HI), like(a, STIRLING_OFFSET_LO)
    hi, lo = ordered_sum(product, offset)
    inverse = 1 / a
    series = polynomial(inverse * inverse, STIRLING_F32, STIRLING_F64)
    return hi, muladd(inverse, series, lo + product_error + offset_error)


def reflection(a):
    """-pi/(a sin(pi a)), for a positive a that is not an integer."""
    all_integers = like(a, [2.0**23, 2.0**52])
    rounded = a + all_integers
    sine = wide_sin(pi * (a - (rounded - all_integers)))
    return flip_sign(-pi / (a * sine), low_bit_as_sign(to_bits(rounded)))
