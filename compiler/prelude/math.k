# The functions of Python's `math` that are not NumPy's on floats. They give Python's numbers.


def np_math_gcd(x, y):
    return int(gcd(as_index(x), as_index(y)))


def np_math_lcm(x, y):
    return abs(as_index(x) // max(np_math_gcd(x, y), 1) * as_index(y))


def np_math_isqrt(n):
    """The root of the rounded float is at most one off."""
    assert as_index(n) >= 0, "`isqrt` takes no negative number"
    n = uint64(n)
    root = minimum(uint64(sqrt(float64(n))), 0xFFFFFFFF)
    return int(root) - int(root * root > n) + int((root < 0xFFFFFFFF) & ((root + 1) * (root + 1) <= n))


def np_math_isclose(a, b, rel_tol, abs_tol):
    assert rel_tol >= 0 and abs_tol >= 0, "a tolerance cannot be negative"
    a, b = float(a), float(b)
    allowed = maximum(rel_tol * maximum(abs(a), abs(b)), abs_tol)
    return a == b or bool(isfinite(a) & isfinite(b) & (abs(a - b) <= allowed))


def np_math_ldexp(x, i):
    return float(ldexp(float(x), i))


def np_math_frexp(x):
    fraction, exponent = frexp(float(x))
    return float(fraction), int(exponent)


def np_math_modf(x):
    fraction, whole = modf(float(x))
    return float(fraction), float(whole)
