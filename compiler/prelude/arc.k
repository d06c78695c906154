# Inverse circular functions. Each is a count of eighth turns plus an odd polynomial in a value of at most 1/2.


def asin_float(x):
    # From 1/2 on, asin(a) = pi/2 - 2 asin(sqrt((1 - a)/2)).
    T = x.dtype
    a = abs(x)
    z = arcsine_square(a)
    far = a > 0.5
    y = arc(where(far, T(2), T(0)), where(far, -2 * sqrt(z), a), z, polynomial(z, ASIN_F32, ASIN_F64))
    return flip_sign(y, sign_bit(x))


def acos_float(x):
    T = x.dtype
    z = arcsine_square(abs(x))
    far = abs(x) > 0.5
    eighths = where(far, where(x < 0, T(4), T(0)), T(2))
    return arc(eighths, where(far, copysign(2 * sqrt(z), x), -x), z, polynomial(z, ASIN_F32, ASIN_F64))


def atan_float(x):
    # atan(a) = pi/4 + atan((a - 1)/(a + 1)) = pi/2 + atan(-1/a).
    T = x.dtype
    a = abs(x)
    middle, far = a > 0.5, a > 2
    t = where(far, -1, where(middle, a - 1, a)) / where(far, a, where(middle, a + 1, 1))
    return flip_sign(arctangent(where(far, T(2), where(middle, T(1), T(0))), t), sign_bit(x))


def atan2_float(y, x):
    eighths, above, below, _ = reduce_angle(y, x)
    return copysign(arctangent(eighths, above / below), y)


def long_atan2(y, x):
    """atan2 as a pair, with about 4 more bits."""
    eighths, above, below, below_error = reduce_angle(y, x)
    t = above / below
    z = t * t
    t_error = -muladd(t, below_error, product_minus(t, below, above)) / muladd(below, z, below)
    hi, lo = ordered_sum(eighths * like(x, EIGHTH_TURN_HI), t)
    small = muladd(eighths, like(x, EIGHTH_TURN_LO), lo + where(abs(t_error) < 1, t_error, 0))
    hi, lo = ordered_sum(hi, muladd(t * z, polynomial(z, ATAN_F32, ATAN_F64), small))
    return flip_sign(hi, sign_bit(y)), flip_sign(lo, sign_bit(y))


def reduce_angle(y, x):
    """n, `above` and the pair `below` such that atan2(|y|, x) = n pi/4 + atan(above/below)."""
    T = x.dtype
    steep = abs(y) > abs(x)
    small, large = where(steep, abs(x), abs(y)), where(steep, abs(y), abs(x))
    diagonal = (small + small > large) | (small == inf)
    # Halving keeps the sum finite.
    scale = where(large > 1, T(0.5), T(1))
    total, total_error = ordered_sum(large * scale, small * scale)
    # Two zeros or two infinities have no quotient.
    equal = small == large
    above = where(equal, 0, where(diagonal, (small - large) * scale, small))
    below = where(equal, 1, where(diagonal, total, large))
    eighths = where(diagonal, T(1), T(0))
    eighths = where(steep, 2 - eighths, eighths)
    backward = signbit(x)
    eighths = where(backward, 4 - eighths, eighths)
    return eighths, where(steep != backward, -above, above), below, where(diagonal, total_error, 0)


def arctangent(eighths, t):
    z = t * t
    return arc(eighths, t, z, polynomial(z, ATAN_F32, ATAN_F64))


def arcsine_square(a):
    """a**2 up to 1/2, and (1 - a)/2 from there."""
    return at_most(a * a, muladd(a, -0.5, 0.5))


def arc(eighths, t, z, series):
    """eighths pi/4 + t + t z series. The large terms are added first, which is exact where they cancel."""
    return muladd(eighths, like(t, EIGHTH_TURN_HI), t) + muladd(t * z, series, eighths * like(t, EIGHTH_TURN_LO))
