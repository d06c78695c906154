# The two float formats, and polynomials. One definition of each maths function serves both formats.

FRACTION_BITS = [23, 52]
EXPONENT_BIAS = [127, 1023]

# Adding this to a float below a third of it rounds that to an integer, which then lies in the sum's low bits.
ROUNDER = [1.5 * 2**23, 1.5 * 2**52]

# Multiplying by this makes a denormal normal, with a float's precision to spare twice over.
LIFT_EXPONENT = [72, 160]
LIFT = [2.0**72, 2.0**160]


def like(x, pair):
    """The member of [float32, float64] that has the dtype of x."""
    if x.dtype == float32:
        return float32(pair[0])
    else:
        return float64(pair[1])


def to_bits(x):
    if x.dtype == float32:
        return bitcast(x, uint32)
    else:
        return bitcast(x, uint64)


def from_bits(bits):
    if bits.dtype == uint32:
        return bitcast(bits, float32)
    else:
        return bitcast(bits, float64)


def low_bits_as_exponent(x):
    if x.dtype == float32:
        return to_bits(x) << 23
    else:
        return to_bits(x) << 52


def low_bit_as_sign(bits):
    if bits.dtype == uint32:
        return bits << 31
    else:
        return bits << 63


def sign_bit(x):
    T = x.dtype
    return to_bits(x) & to_bits(T(-0.0))


def flip_sign(x, sign):
    return from_bits(to_bits(x) ^ sign)


def at_most(x, limit):
    """One instruction, unlike `minimum`. A NaN x stays NaN."""
    return where(limit < x, limit, x)


def at_least(x, limit):
    return where(limit > x, limit, x)


def nearest_integer(x):
    """`round` for a magnitude below 2**22 or 2**51, on CPUs with no such instruction too. A zero comes out positive."""
    return (x + like(x, ROUNDER)) - like(x, ROUNDER)


def power_of_two(n):
    """2**n for an integral float n, which must make it normal."""
    return from_bits(low_bits_as_exponent(n + (like(n, ROUNDER) + like(n, EXPONENT_BIAS))))


def power_of_two_in_thirds(n):
    """Three factors of 2**n, for an n of up to three times the largest exponent."""
    third = nearest_integer(n * (1 / 3))
    factor = power_of_two(third)
    return factor, factor, power_of_two(n - third - third)


def times_power_of_two(x, n):
    """x * 2**n, overflowing and underflowing as that product does."""
    first, second, third = power_of_two_in_thirds(n)
    return x * first * second * third


def is_positive_normal(x):
    """False for the largest binade too, which makes it one addition and one comparison."""
    T = x.dtype
    return from_bits(to_bits(x) + to_bits(T(finfo(T).tiny))) > finfo(T).tiny * 2


def split_normal(x):
    """k and m such that x = 2**k m and sqrt(1/2) <= m < sqrt(2), for a positive normal x."""
    T = x.dtype
    lowest = to_bits(T(sqrt(0.5)))
    if x.dtype == float32:
        above = to_bits(x) - lowest
        return float32(bitcast(above, int32) >> 23), from_bits((above & (2**23 - 1)) + lowest)
    else:
        # Vectors lack a 64-bit signed shift and conversion, so keep the bias and subtract it as a float.
        above = to_bits(x) + (to_bits(T(1)) - lowest)
        k = from_bits((above >> 52) | to_bits(T(2**52))) - (2**52 + 1023)
        return k, from_bits((above & (2**52 - 1)) + lowest)


def split_any(x):
    """`split_normal` for any x. m is always finite, and k is log2(x) where that is not."""
    T = x.dtype
    tiny = x < finfo(T).tiny
    k, m = split_normal(where(tiny, x * like(x, LIFT), x))
    k = where(tiny, k - like(x, LIFT_EXPONENT), k)
    return where(x > 0, where(x < inf, k, x), where(x == 0, T(-inf), T(nan))), m


def split_exponent(x):
    """`split_any`, at the cost of `split_normal` for most x."""
    k, m = split_normal(x)
    if not is_positive_normal(x):
        k, m = split_any(x)
    return k, m


def polynomial(x, single, double):
    """The polynomial with the coefficients for the dtype of x, highest power first."""
    if x.dtype == float32:
        return horner(x, single)
    elif has_fma():
        return horner(x, double)
    else:
        # A long unfused chain is slow, so split it, but for the last step, which decides the rounding error.
        return muladd(odd_and_even(x, double[:-1]), x, double[-1])


def split_polynomial(x, single, double):
    """`polynomial` as two chains in x**2, which run side by side. It rounds a little more."""
    if x.dtype == float32:
        return odd_and_even(x, single)
    else:
        return odd_and_even(x, double)


def odd_and_even(x, coefficients):
    first, second = horner(x * x, coefficients[::2]), horner(x * x, coefficients[1::2])
    return muladd(second, x, first) if len(coefficients) % 2 == 1 else muladd(first, x, second)


def horner(x, coefficients):
    T = x.dtype
    total = T(coefficients[0])
    for c in coefficients[1:]:
        total = muladd(total, x, c)
    return total
