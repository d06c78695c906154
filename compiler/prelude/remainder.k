# Exact remainders of floats, and NumPy's `%` and `//` on top of them.

# A quotient below this is rounded by `nearest_integer`.
SHORT_QUOTIENT = [2.0**21, 2.0**50]


def fmod_float(x, y):
    T = x.dtype
    a, b = abs(x), abs(y)
    r = short_remainder(a, b)
    if not ((a / b < like(x, SHORT_QUOTIENT)) & (a + b < finfo(T).max / 4)):
        r = long_remainder(a, b)
    return copysign(r, x)


def mod_float(x, y):
    r = fmod(x, y)
    return copysign(where(crosses_zero(r, y), r + y, r), y)


def floordiv_float(x, y):
    r = fmod(x, y)
    # This is an integer but for rounding.
    q = (x - r) / y
    q = where(crosses_zero(r, y), q - 1, q)
    whole = floor(q)
    whole = where(q - whole > 0.5, whole + 1, whole)
    return where(y == 0, x / y, where(q == 0, copysign(q, x / y), whole))


def crosses_zero(r, y):
    """Whether the floored quotient is one below the truncated one, which left r."""
    return (r != 0) & ((r < 0) != (y < 0))


def short_remainder(a, b):
    hi, lo = exact_product(nearest_integer(a / b), b)
    r = (a - hi) - lo
    return where(r < 0, r + b, r)


def long_remainder(a, b):
    """Long division, with digits as large as `short_remainder` takes."""
    T = a.dtype
    digit = like(a, SHORT_QUOTIENT)
    r = where((a < inf) & (b > 0), a, nan)
    step = b
    while step * digit <= r:
        step *= digit
    while r >= b:
        if r >= step:
            # Scaling keeps the product finite, and is exact at this size.
            scale = where(step > 1, T(0.25), T(1))
            r = short_remainder(r * scale, step * scale) / scale
        step /= digit
    return r
