# Exponentials and hyperbolic functions. exp(x) = 2**n exp(r), where r = x - n log(2) is at most log(2)/2 in size.

# Below these, exp and exp2 of either sign are normal.
EXP_NORMAL = [86.5, 707.0]
EXP2_NORMAL = [125.0, 1021.0]

# Beyond this, exp overflows even when multiplied by the least denormal.
EXP_SATURATED = [200.0, 1500.0]


def exp_float(x):
    y = normal_exp(x)
    if not abs(x) < like(x, EXP_NORMAL):
        fraction, n = exp_and_exponent(x)
        y = times_power_of_two(fraction, n)
    return y


def exp2_float(x):
    rounded = x + like(x, ROUNDER)
    y = add_exponent(small_exp2(x - (rounded - like(x, ROUNDER))), rounded)
    if not abs(x) < like(x, EXP2_NORMAL):
        bounded = saturate_exponent(x)
        n = nearest_integer(bounded)
        y = times_power_of_two(small_exp2(bounded - n), n)
    return y


def expm1_float(x):
    # exp(-40) is lost beside 1 in either format.
    _, n, r_hi, r_lo = reduce_by_ln2(at_least(x, -40))
    r = r_hi + r_lo
    # 2**n - 1 and 2**n r cancel, so they are added first, while that is exact.
    tail = muladd(r * r, polynomial(r, EXPM1_F32, EXPM1_F64), r_lo)
    scale = power_of_two(n)
    y = muladd(scale, tail, muladd(scale, r_hi, scale - 1))
    if x > like(x, [16.0, 36.0]):
        fraction, n = exp_and_exponent(x)
        y = times_power_of_two(fraction, n) - 1
    return copysign(y, x)


def sinh_float(x):
    half = half_exp(abs(x))
    return where(abs(x) < 1, small_sinh(x), copysign(half - 0.25 / half, x))


def cosh_float(x):
    half = half_exp(abs(x))
    return half + 0.25 / half


def tanh_float(x):
    a = abs(x)
    z = a * a
    small = muladd(a * z, polynomial(z, TANH_F32, TANH_F64), a)
    # The result is 1 from 20 on in either format.
    bounded = at_most(a, 20)
    large = 1 - 2 / (normal_exp(bounded + bounded) + 1)
    return flip_sign(where(a >= 0.625, large, small), sign_bit(x))


def small_sinh(x):
    z = x * x
    return muladd(x * z, polynomial(z, SINH_F32, SINH_F64), x)


def half_exp(a):
    """exp(a)/2 for an a that is not negative. It is finite for a little longer than exp(a)."""
    y = 0.5 * normal_exp(a)
    if not a < like(a, EXP_NORMAL):
        fraction, n = exp_and_exponent(a)
        y = times_power_of_two(fraction, n - 1)
    return y


def normal_exp(x):
    """exp(x) where that is normal."""
    rounded, n, r_hi, _ = reduce_by_ln2(x)
    return add_exponent(small_exp(muladd(n, -like(x, LN2_LO), r_hi)), rounded)


def exp_and_exponent(x):
    """y and n such that exp(x) = y 2**n, for any x."""
    _, n, r_hi, r_lo = reduce_by_ln2(saturate_exponent(x))
    return small_exp(r_hi + r_lo), n


def exp_of_pair(hi, lo):
    """y and n such that exp(hi + lo) = y 2**n."""
    fraction, n, _ = exp_near(hi, lo, hi + lo)
    return fraction, n


def exp_near(hi, lo, estimate):
    """`exp_of_pair`, and n + ROUNDER, given hi + lo to within 0.04. y is within 1 ULP, so exact where it can be."""
    rounded = muladd(estimate, like(hi, LOG2_E), like(hi, ROUNDER))
    n = rounded - like(hi, ROUNDER)
    r_hi, r_lo = muladd(n, -like(hi, LN2_HI), hi), muladd(n, -like(hi, LN2_LO), lo)
    r = r_hi + r_lo
    return 1 + (r_hi + muladd(r * r, split_polynomial(r, WIDE_EXP_F32, WIDE_EXP_F64), r_lo)), n, rounded


def saturate_exponent(x):
    return at_least(at_most(x, like(x, EXP_SATURATED)), -like(x, EXP_SATURATED))


def reduce_by_ln2(x):
    """n + ROUNDER, n, and r as a pair."""
    rounded = muladd(x, like(x, LOG2_E), like(x, ROUNDER))
    n = rounded - like(x, ROUNDER)
    return rounded, n, muladd(n, -like(x, LN2_HI), x), n * -like(x, LN2_LO)


def add_exponent(y, rounded):
    """y 2**n, given n + ROUNDER, where that is normal."""
    return from_bits(to_bits(y) + low_bits_as_exponent(rounded))


def small_exp(r):
    return muladd(muladd(polynomial(r, EXP_F32, EXP_F64), r, 1), r, 1)


def small_exp2(r):
    return muladd(polynomial(r, EXP2_F32, EXP2_F64), r, 1)
