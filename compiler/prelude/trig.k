# Sine, cosine and tangent.
#
# With FMA, sin and cos take whole half turns off their argument and share one polynomial. Without it that would pass
# 2 ULP, so they take off quarter turns and choose between two, as tan and the complex functions always do.

# Below these, the reductions by parts of pi are accurate.
HALF_TURN_LIMIT = [2.0**17, 2.0**40]
QUARTER_TURN_LIMIT = [2.0**20, 2.0**40]
SHORT_QUARTER_TURN_LIMIT = [6400.0, 1e8]


def sin_float(x):
    return shifted_sine(x, 0)


def cos_float(x):
    return shifted_sine(x, 1)


def tan_float(x):
    quarters, r, r_error = quarter_turns(x)
    z = r * r
    hi, lo = ordered_sum(r, muladd(r * z, polynomial(z, TAN_F32, TAN_F64), muladd(r_error, z, r_error)))
    # In odd quadrants the result is -1/(hi + lo): one step of Newton's method takes lo in.
    q = -1 / hi
    odd = muladd(q, muladd(q, lo, product_minus(q, hi, like(x, [-1.0, -1.0]))), q)
    return where(x == 0, x, where(is_odd(quarters), odd, hi))


def shifted_sine(x, phase):
    """sin(x + phase pi/2), for a phase of 0 or 1."""
    if has_fma():
        y, limit = half_turn_sine(x, phase), like(x, HALF_TURN_LIMIT)
    else:
        quarters, r, _ = near_quarter_turns(x)
        y, limit = quarter_turn_sine(quarters + phase, r), like(x, SHORT_QUARTER_TURN_LIMIT)
    # This starts again from x, so that its need for registers spills nothing on the common path.
    if abs(x) > limit:
        quarters, r, _ = quarter_turns(x) if has_fma() else huge_quarter_turns(x)
        y = quarter_turn_sine(quarters + phase, r)
    return y


def half_turn_sine(x, phase):
    if phase == 0:
        rounded = muladd(x, 1 / pi, like(x, ROUNDER))
        n = rounded - like(x, ROUNDER)
    else:
        rounded = muladd(x, 1 / pi, 0.5) + like(x, ROUNDER)
        n = (rounded - like(x, ROUNDER)) - 0.5
    r = muladd(n, -2 * like(x, QUARTER_TURN_1), x)
    r = muladd(n, -2 * like(x, QUARTER_TURN_2), r)
    r = muladd(n, -2 * like(x, QUARTER_TURN_3), r)
    # Rounding can take the polynomial just past 1.
    return flip_sign(at_least(at_most(wide_sin(r), 1), -1), low_bit_as_sign(to_bits(rounded)))


def wide_sin(r):
    """sin(r) up to pi/2. Adding 0 to the cube keeps the sign of a zero r."""
    z = r * r
    return muladd(muladd(r, z, 0), polynomial(z, WIDE_SIN_F32, WIDE_SIN_F64), r)


def quarter_turn_sine(quarters, r):
    """sin(r + quarters pi/2)."""
    z = r * r
    sine = muladd(muladd(r, z, 0), polynomial(z, SIN_F32, SIN_F64), r)
    cosine = muladd(muladd(polynomial(z, COS_F32, COS_F64), z, -0.5), z, 1)
    return in_quadrant(quarters, sine, cosine)


def sin_and_cos(x):
    """Both within 1 ULP, for the complex functions, which multiply them further."""
    sine, _, cosine, _ = long_sin_and_cos(x)
    return where(x == 0, x, sine), cosine


def long_sin_and_cos(x):
    """sin(x) and cos(x), each as a pair."""
    quarters, r, r_error = quarter_turns(x)
    z = r * r
    s, s_error = ordered_sum(r, muladd(r * z, polynomial(z, SIN_F32, SIN_F64), muladd(-0.5 * z, r_error, r_error)))
    head, error = ordered_sum(1, -0.5 * z)
    c, c_error = ordered_sum(head, muladd(z * z, polynomial(z, COS_F32, COS_F64), muladd(-r, r_error, error)))
    return (
        in_quadrant(quarters, s, c),
        in_quadrant(quarters, s_error, c_error),
        in_quadrant(quarters + 1, s, c),
        in_quadrant(quarters + 1, s_error, c_error),
    )


def in_quadrant(quarters, sine, cosine):
    """sin(r + quarters pi/2), from sin(r) and cos(r)."""
    return flip_sign(where(is_odd(quarters), cosine, sine), low_bit_as_sign(quarters >> 1))


def is_odd(bits):
    """Compared as a float, because the oldest x86 vectors cannot compare 64-bit integers."""
    one = like(from_bits(bits), [1.0, 1.0])
    return flip_sign(one, low_bit_as_sign(bits)) < 0


def quarter_turns(x):
    """An integer whose low bits hold n, the count of quarter turns nearest to x, and x - n pi/2 as a pair."""
    quarters, hi, lo = near_quarter_turns(x)
    if abs(x) > (like(x, QUARTER_TURN_LIMIT) if has_fma() else like(x, SHORT_QUARTER_TURN_LIMIT)):
        quarters, hi, lo = huge_quarter_turns(x)
    return quarters, hi, lo


def near_quarter_turns(x):
    rounded = muladd(x, 2 / pi, like(x, ROUNDER))
    n = rounded - like(x, ROUNDER)
    # The parts of pi are positive and `excess` is subtracted, so that a zero keeps its sign.
    if has_fma():
        exact = muladd(n, -like(x, QUARTER_TURN_1), x)
        taken, taken_error = exact_product(n, like(x, QUARTER_TURN_2))
        last = muladd(n, like(x, QUARTER_TURN_3), taken_error)
    else:
        exact = x - n * like(x, QUARTER_TURN_SHORT_1) - n * like(x, QUARTER_TURN_SHORT_2)
        taken = n * like(x, QUARTER_TURN_SHORT_3)
        last = n * like(x, QUARTER_TURN_SHORT_4)
    rough = exact - taken
    excess = (taken - (exact - rough)) + last
    hi = rough - excess
    return to_bits(rounded), hi, (rough - hi) - excess


def huge_quarter_turns(x):
    """`quarter_turns` after Payne and Hanek: multiply by only those digits of 2/pi that matter modulo 4."""
    T = x.dtype
    # The digits before `index` would give multiples of 4. Skipping them scales x down. k may be 1 too large.
    width = like(x, TWO_OVER_PI_DIGIT_BITS)
    k, _ = split_normal(abs(x))
    index = at_least(nearest_integer((k - like(x, FRACTION_BITS) - 2.5) / width - 0.5), 0)
    scaled = abs(x) * power_of_two(-index * width)
    upper = high_half(scaled)
    lower = scaled - upper
    count, hi, lo = T(0), T(0), T(0)
    digits = TWO_OVER_PI_F32 if x.dtype == float32 else TWO_OVER_PI_F64
    end = index + like(x, TWO_OVER_PI_DIGITS_READ)
    while index < end:
        # The bound is never reached. It spares a check, and so lets this path count as cold.
        digit = T(digits[min(int32(to_bits(index + like(x, ROUNDER)) & 0xFF), len(digits) - 1)])
        upper, lower = upper * power_of_two(-width), lower * power_of_two(-width)
        hi, upper_error = exact_sum(hi, modulo_four(upper * digit))
        hi, lower_error = exact_sum(hi, modulo_four(lower * digit))
        whole = nearest_integer(hi)
        count += whole
        hi, lo = exact_sum(hi - whole, lo + upper_error + lower_error)
        index += 1
    r, r_error = pair_times(hi, lo, like(x, QUARTER_TURN_1))
    r, r_error = ordered_sum(r, muladd(hi, like(x, QUARTER_TURN_2), r_error))
    # x - x makes the result NaN for an infinite x.
    sign = sign_bit(x)
    return to_bits(flip_sign(count, sign) + like(x, ROUNDER)), flip_sign(r, sign) + (x - x), flip_sign(r_error, sign)


def modulo_four(x):
    """x less the nearest multiple of 4."""
    all_multiples = like(x, [2.0**25, 2.0**54])
    rounder = copysign(all_multiples, x)
    return where(abs(x) < all_multiples, x - ((x + rounder) - rounder), 0)
