# Complex functions, with the branch cuts and special values of C's Annex G.
#
# Products and quotients use no `muladd`, so that they give the same bits on every target.


def multiply_complex(z, w):
    return complex(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


def divide_complex(z, w):
    a, b, c, d = z.real, z.imag, w.real, w.imag
    re, im = smith_quotient(a, b, c, d)
    z_size, w_size = abs(a) + abs(b), abs(c) + abs(d)
    if not (is_safe_sum(w_size) & (is_safe_sum(z_size) | (z_size == 0))):
        z_shift, w_shift = shift_to_safety(z_size), shift_to_safety(w_size)
        z_scale, w_scale = power_of_two(z_shift), power_of_two(w_shift)
        re, im = smith_quotient(a * z_scale, b * z_scale, c * w_scale, d * w_scale)
        scale = power_of_two(w_shift - z_shift)
        re, im = where(w_size == 0, a / w_size, re * scale), where(w_size == 0, b / w_size, im * scale)
    return complex(re, im)


def smith_quotient(a, b, c, d):
    """(a + b i)/(c + d i), divided through by the larger of c and d (Smith)."""
    flat = abs(c) >= abs(d)
    large, small = where(flat, c, d), where(flat, d, c)
    ratio = small / large
    below = large + small * ratio
    a_ratio, b_ratio = a * ratio, b * ratio
    return where(flat, a + b_ratio, a_ratio + b) / below, where(flat, b - a_ratio, b_ratio - a) / below


def shift_to_safety(size):
    T = size.dtype
    return where(is_safe_sum(size), 0, where(size > 1, T(-4), like(size, [50.0, 116.0])))


def abs_complex(z):
    return hypot(z.real, z.imag)


def angle_complex(z):
    return atan2(z.imag, z.real)


def sqrt_complex(z):
    x, y = z.real, z.imag
    squares = muladd(x, x, y * y)
    large = sqrt(0.5 * (abs(x) + sqrt(squares)))
    small = abs(y) / (large + large)
    if not is_safe_sum(squares):
        scale, exponent = scale_for_squares(x, y)
        a, b = x * scale, y * scale
        large = sqrt(0.5 * (abs(a) + sqrt(muladd(a, a, b * b)))) * power_of_two(-0.5 * exponent)
        large = where((abs(x) == inf) | (abs(y) == inf), inf, large)
        small = where(abs(y) == inf, inf, where(large == 0, 0, abs(y) / (large + large)))
    return complex(where(x < 0, small, large), copysign(where(x < 0, large, small), y))


def log_complex(z):
    hi, lo, exponent = squared_size(z.real, z.imag)
    return complex(0.5 * log_of_pair(hi, lo, exponent), atan2(z.imag, z.real))


def squared_size(x, y):
    """x**2 + y**2 as a pair and an exponent. Near 1 its logarithm needs all of the pair."""
    T = x.dtype
    exponent = T(0)
    if not is_safe_sum(muladd(x, x, y * y)):
        scale, shift = scale_for_squares(x, y)
        infinite = (abs(x) == inf) | (abs(y) == inf)
        x, y, exponent = where(infinite, inf, x * scale), where(infinite, 0, y * scale), -2 * shift
    xx, xx_error = exact_product(x, x)
    yy, yy_error = exact_product(y, y)
    total, total_error = exact_sum(xx, yy)
    error = total_error + xx_error + yy_error
    hi, lo = ordered_sum(total, where(total < inf, error, 0))
    return hi, lo, exponent


def exp_complex(z):
    sine, cosine = sin_and_cos(z.imag)
    size = normal_exp(z.real)
    re, im = size * cosine, size * sine
    if not ((abs(z.real) < like(size, EXP_NORMAL)) & (abs(z.imag) < inf)):
        fraction, n = exp_and_exponent(z.real)
        re, im = polar(z.real, z.imag, fraction, n, cosine, sine)
    return complex(re, im)


def polar(x, y, fraction, n, cosine, sine):
    """exp(x + y i), from exp(x) = fraction 2**n. A part may be finite where exp(x) is not."""
    T = x.dtype
    first, second, third = power_of_two_in_thirds(n)
    # Scaling first keeps the bits of a denormal sine.
    re, im = cosine * first * fraction * second * third, sine * first * fraction * second * third
    no_angle = ~(abs(y) < inf)
    re = where(no_angle & (abs(x) == inf), where(x > 0, x, 0), re)
    return re, where(y == 0, y, where(no_angle & (x == -inf), T(0), im))


def sin_complex(z):
    w = sinh_complex(complex(-z.imag, z.real))
    return complex(w.imag, -w.real)


def cos_complex(z):
    return cosh_complex(complex(-z.imag, z.real))


def tan_complex(z):
    w = tanh_complex(complex(-z.imag, z.real))
    return complex(w.imag, -w.real)


def sinh_complex(z):
    x, y = z.real, z.imag
    sine, cosine = sin_and_cos(y)
    hyperbolic_sine, hyperbolic_cosine = sinh_and_cosh(x)
    re, im = hyperbolic_sine * cosine, hyperbolic_cosine * sine
    if not ((abs(x) < like(x, EXP_NORMAL)) & (abs(y) < inf)):
        fraction, n = exp_and_exponent(abs(x))
        re, im = polar(abs(x), y, fraction, n - 1, cosine, sine)
        re = where(x == 0, x, flip_sign(re, sign_bit(x)))
    return complex(re, im)


def cosh_complex(z):
    x, y = z.real, z.imag
    sine, cosine = sin_and_cos(y)
    hyperbolic_sine, hyperbolic_cosine = sinh_and_cosh(x)
    re, im = hyperbolic_cosine * cosine, hyperbolic_sine * sine
    if not ((abs(x) < like(x, EXP_NORMAL)) & (abs(y) < inf)):
        fraction, n = exp_and_exponent(abs(x))
        re, im = polar(abs(x), y, fraction, n - 1, cosine, sine)
        im = where(x == 0, x, flip_sign(im, sign_bit(x)))
    return complex(re, im)


def tanh_complex(z):
    # (sinh(x) cosh(x) + i sin(y) cos(y))/(sinh(x)**2 + cos(y)**2), in which nothing cancels.
    x, y = z.real, z.imag
    sine, sine_error, cosine, cosine_error = long_sin_and_cos(y)
    above = where(y == 0, y, muladd(sine, cosine, muladd(sine, cosine_error, cosine * sine_error)))
    hyperbolic_sine, _ = sinh_and_cosh(x)
    square = hyperbolic_sine * hyperbolic_sine
    below = muladd(cosine, cosine, muladd(cosine + cosine, cosine_error, square))
    hyperbolic_cosine = sqrt(square + 1)
    # Either form of the real part is a leading term and a small correction, whose rounding errors count for little.
    product = muladd(hyperbolic_sine, square / (hyperbolic_cosine + 1), hyperbolic_sine)
    near_one = abs(x) > 0.75
    distance = muladd(cosine, cosine, -abs(hyperbolic_sine) / (abs(hyperbolic_sine) + hyperbolic_cosine))
    ratio = where(near_one, distance, product) / below
    re, im = where(near_one, copysign(1 - ratio, x), ratio), above / below
    if not ((abs(x) < 20) & (abs(y) < inf)):
        fraction, n = exp_and_exponent(-2 * abs(x))
        im = times_power_of_two(4 * above * fraction, n)
        known = (abs(y) < inf) | (abs(x) == inf)
        re = where(x == 0, x, where(known & (x == x), copysign(1, x), nan))
        im = where(y == 0, y, where(known & ~(abs(y) < inf), 0, im))
    return complex(re, im)


def sinh_and_cosh(x):
    """For an x whose exponential is normal."""
    half = 0.5 * normal_exp(abs(x))
    inverse = 0.25 / half
    return where(abs(x) < 1, small_sinh(x), copysign(half - inverse, x)), half + inverse


def pow_complex(z, w):
    # exp(w log(z)), with the product kept as pairs: its absolute error is the result's relative one.
    T = z.real.dtype
    square, square_error, exponent = squared_size(z.real, z.imag)
    k, m = split_exponent(square)
    size, size_error = long_log(k + exponent, m)
    size, size_error = 0.5 * where(abs(k) < inf, size, k), 0.5 * (size_error + square_error / square)
    turn, turn_error = long_atan2(z.imag, z.real)
    x, x_error = pair_dot(size, size_error, w.real, turn, turn_error, -w.imag)
    y, y_error = pair_dot(size, size_error, w.imag, turn, turn_error, w.real)
    sine, cosine = sin_and_cos(y)
    sine, cosine = muladd(cosine, y_error, sine), muladd(-sine, y_error, cosine)
    fraction, n = exp_of_pair(saturate_exponent(x), x_error)
    re, im = polar(x, y, fraction, n, cosine, sine)
    # As in NumPy, anything to the power 0 is 1, and 0 to a power is 0 or else NaN.
    of_zero = where(w.real > 0, T(0), T(nan))
    return complex(where(w == 0, 1, where(z == 0, of_zero, re)), where(w == 0, 0, where(z == 0, of_zero, im)))


def pair_dot(a, a_error, u, b, b_error, v):
    """a u + b v as a pair, for pairs a and b. The low part is dropped where it is not small."""
    first, first_error = pair_times(a, a_error, u)
    second, second_error = pair_times(b, b_error, v)
    total, total_error = exact_sum(first, second)
    error = total_error + first_error + second_error
    hi, lo = exact_sum(total, where(abs(error) < inf, error, 0))
    return hi, where(abs(lo) < like(a, [2.0**-12, 2.0**-26]), lo, 0)
