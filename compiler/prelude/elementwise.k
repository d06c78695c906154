# NumPy's functions of numbers that are a few other operations.


def np_logical_and(a, b):
    return bool_(a) & bool_(b)


def np_logical_or(a, b):
    return bool_(a) | bool_(b)


def np_logical_xor(a, b):
    return bool_(a) ^ bool_(b)


def np_logical_not(x):
    return ~bool_(x)


def floated(x):
    """As `sqrt` and the like take it."""
    return x if is_inexact(x) else copysign(x, x)


def round_to_decimals(x, decimals):
    """NumPy's way, which scales in the float's own precision."""
    assert x.dtype != bool_, "bools cannot be rounded to decimals"
    scale = float(10 ** abs(decimals)) if is_constant(decimals) else round(10.0 ** abs(decimals))
    if is_inexact(x):
        return rint(x * scale) / scale if decimals >= 0 else rint(x / scale) * scale
    return x.dtype(x) if decimals >= 0 else x.dtype(rint(float64(x) / scale) * scale)


def np_square(x):
    return int8(x) if x.dtype == bool_ else multiply(x, x)


def np_reciprocal(x):
    if x.dtype == bool_:
        return int8(x)
    return divide(1, x) if is_inexact(x) else x.dtype(x == 1) - x.dtype(x == -1)


def np_float_power(x1, x2):
    return power(cast(x1, result_type(x1, float64)), cast(x2, result_type(x2, float64)))


def np_deg2rad(x):
    return multiply(floated(x), pi / 180)


def np_rad2deg(x):
    return multiply(floated(x), 180 / pi)


def np_logaddexp(x1, x2):
    a, b = floated(x1), floated(x2)
    return maximum(a, b) + where(a == b, log(2.0), log1p(exp(-abs(a - b))))


def np_logaddexp2(x1, x2):
    a, b = floated(x1), floated(x2)
    return maximum(a, b) + where(a == b, 1.0, log1p(exp2(-abs(a - b))) / log(2.0))


def np_sinc(x):
    angle = multiply(pi, x)
    return where(x == 0, 1, sin(angle) / angle)


def np_heaviside(x1, x2):
    return where(x1 == 0, floated(x2), where(x1 < 0, 0, sign(floated(x1))))


def np_expit(x):
    return 1 / (1 + exp(-floated(x)))


def np_logit(x):
    # Near a half the quotient is near 1, and its logarithm would lose its digits.
    x = floated(x)
    return where((x < 0.3) | (x > 0.65), log(x / (1 - x)), 2 * atanh(2 * x - 1))


def np_xlogy(x, y):
    return where(equal(x, 0) & equal(y, y), 0, floated(x) * log(y))


def np_ndtr(x):
    return erfc(-floated(x) * sqrt(0.5)) / 2


def np_nan_to_num(x, nan, posinf, neginf):
    if is_complex(x):
        return complex(np_nan_to_num(x.real, nan, posinf, neginf), np_nan_to_num(x.imag, nan, posinf, neginf))
    if not is_inexact(x):
        return copy(x)
    high, low = finfo(x).max if posinf is None else posinf, finfo(x).min if neginf is None else neginf
    return x.dtype(where(isnan(x), nan, where(x == inf, high, where(x == -inf, low, x))))


def np_isclose(a, b, rtol, atol, equal_nan):
    b = as_float(b)
    is_near = less_equal(abs(a - b), atol + rtol * abs(b)) & isfinite(b)
    return is_near | (a == b) | bool_(equal_nan) & isnan(a) & isnan(b)


def np_isposinf(x):
    return equal(x, inf)


def np_isneginf(x):
    return equal(x, -inf)


def np_ndarray_conj(a):
    return conj(a) if is_complex(a) else a


def np_isreal(x):
    return equal(x.imag, 0)


def np_iscomplex(x):
    return not_equal(x.imag, 0)


def np_gcd(x1, x2):
    T = result_type(x1, x2)
    assert not is_inexact(T) and T != bool_, "a common divisor or multiple is of integers"
    a, b = magnitude(T(x1)), magnitude(T(x2))
    while b != 0:
        a, b = b, a % b
    return T(a)


def magnitude(n):
    return word_like(n)(abs(n))


def np_lcm(x1, x2):
    divisor = gcd(x1, x2)
    T = divisor.dtype
    return T(magnitude(T(x1)) // magnitude(divisor) * magnitude(T(x2)))


def np_divmod(x1, x2):
    return x1 // x2, x1 % x2


def np_modf(x):
    whole = trunc(floated(x))
    return copysign(where(isinf(x), 0, x - whole), x), whole


def np_nextafter(x1, x2):
    T = result_type(floated(x1), floated(x2))
    a, b = T(x1), T(x2)
    bits = bitcast(a, word_like(a))
    moved = bitcast(where((a < b) == (a > 0), bits + 1, bits - 1), T)
    moved = where(a == 0, copysign(finfo(T).smallest_subnormal, b), moved)
    return T(where(isnan(a) | isnan(b), nan, where(a == b, b, moved)))


def np_ldexp(x1, x2):
    """Only the last product can round, since the steps down before it keep every digit."""
    assert not is_inexact(x2), "the exponent must be an integer"
    x = asarray(positive(floated(x1)))
    bias, digits = 127 if x.dtype == float32 else 1023, finfo(x).nmant + 1
    n = int32(clip(int64(x2), -3 * bias + 2 * digits + 3, 3 * bias))
    for _ in range(2):
        step = where(n > bias, bias, where(n < 1 - bias, 1 - bias + digits, 0))
        x, n = x * two_to(step + bias, x), int32(n - step)
    return x * two_to(n + bias, x)


def two_to(biased, like):
    return bitcast(word_like(like)(biased) << finfo(like).nmant, like.dtype)


def np_frexp(x):
    x = asarray(positive(floated(x)))
    bias, fraction = 127 if x.dtype == float32 else 1023, finfo(x).nmant
    is_tiny, is_plain = abs(x) < finfo(x).tiny, isfinite(x) & (x != 0)
    bits = bitcast(where(is_tiny, x * 2.0**64, x), word_like(x))
    field = (bits >> fraction) & (2 * bias + 1)
    mantissa = bitcast(bits ^ (field ^ (bias - 1)) << fraction, x.dtype)
    return where(is_plain, mantissa, x), int32(where(is_plain, int32(field) - (bias - 1) - where(is_tiny, 64, 0), 0))


def np_isdtype(dtype, kind):
    if isinstance(kind, tuple):
        return len(tuple(one for one in kind if isdtype(dtype, one))) > 0
    if not isinstance(kind, str):
        return result_type(dtype) == result_type(kind)
    kinds = ("bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric")
    assert kind in kinds, "this is no kind of dtype that the array API standard names"
    if result_type(dtype) == bool_:
        return kind == "bool"
    if is_inexact(dtype):
        return kind in ("numeric", "complex floating" if is_complex(dtype) else "real floating")
    return kind in ("numeric", "integral", "signed integer" if iinfo(dtype).min < 0 else "unsigned integer")
