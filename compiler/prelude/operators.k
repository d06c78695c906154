# Operators and exact functions that are a few primitive operations.


def is_shift_count(n):
    return (n >= 0) & (n < iinfo(n.dtype).bits)


def shift_left_int(x, n):
    return where(is_shift_count(n), raw_shift_left(x, n), 0)


def shift_right_int(x, n):
    if iinfo(x.dtype).min < 0:
        return raw_shift_right(x, where(is_shift_count(n), n, iinfo(x.dtype).bits - 1))
    return where(is_shift_count(n), raw_shift_right(x, n), 0)


def pow_int(base, exponent):
    assert exponent >= 0, "an integer cannot be raised to a negative power; make the base a float"
    result = base.dtype(1)
    while exponent > 0:
        result = where(exponent & 1, result * base, result)
        base *= base
        exponent >>= 1
    return result


def python_power(base, exponent):
    """The last square may outgrow its bits, which does no harm, since nothing uses it."""
    assert exponent >= 0, "an integer cannot be raised to a negative power; make the base a float"
    result, left = 1, uint64(exponent)
    while left > 0:
        if left & 1:
            result *= base
        base *= base
        left >>= 1
    return result


def python_pow_float(x, y):
    assert ~((x < 0) & (x > -inf) & (floor(y) < y)), "Python makes a complex number of this power of a negative float"
    return x**y


def comparable(n, x):
    """Two floats in the order of an integer and a float, where the integer may have more digits than a float holds."""
    rounded, whole = float64(n), n.dtype(x)
    order = where(x >= float64(iinfo(n.dtype).max), -1.0, where(n < whole, -1.0, where(n > whole, 1.0, 0.0)))
    return where(rounded == x, order, rounded), where(rounded == x, 0, x)


def fmod_int(a, b):
    """The remainder with the sign of a."""
    floored = a % b
    return where((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored)


def fma_int(a, b, c):
    return a * b + c


def sign_int(x):
    return x.dtype(x > 0) - x.dtype(x < 0)


def sign_float(x):
    return where(x > 0, 1, where(x < 0, -1, abs(x)))


def signed_bits(x):
    return bitcast(x, int32 if x.dtype == float32 else int64)


def signbit_float(x):
    return signed_bits(x) < 0


def copysign_float(magnitude, source):
    bits = signed_bits(source)
    return bitcast(signed_bits(abs(magnitude)) | bits & iinfo(bits.dtype).min, source.dtype)


def fmin_float(a, b):
    return where(isnan(a), b, where(isnan(b), a, minimum(a, b)))


def fmax_float(a, b):
    return where(isnan(a), b, where(isnan(b), a, maximum(a, b)))


def clip_real(x, low, high):
    return minimum(maximum(x, low), high)


def clip_bool(x, low, high):
    return clip_real(x, low, high)


def isnan_float(x):
    return x != x


def isinf_float(x):
    return abs(x) == inf


def isfinite_float(x):
    return abs(x) < inf


def angle_float(x):
    return atan2(0, x)


def isnan_complex(z):
    return isnan(z.real) | isnan(z.imag)


def isinf_complex(z):
    return isinf(z.real) | isinf(z.imag)


def isfinite_complex(z):
    return isfinite(z.real) & isfinite(z.imag)


def negate_complex(z):
    return complex(-z.real, -z.imag)


def conj_complex(z):
    return complex(z.real, -z.imag)


def add_complex(z, w):
    return complex(z.real + w.real, z.imag + w.imag)


def subtract_complex(z, w):
    return complex(z.real - w.real, z.imag - w.imag)


def equal_complex(z, w):
    return (z.real == w.real) & (z.imag == w.imag)


def unequal_complex(z, w):
    return ~equal_complex(z, w)


def round_complex(z):
    return complex(round(z.real), round(z.imag))
