from _checks import check


def near_zero(x):
    powers = exp(x) + exp2(x) + expm1(x) + log1p(x) + cbrt(x) + expit(x)
    circular = sin(x) + cos(x) + tan(x) + 2 * asin(x) + acos(x) + atan(x) + sinc(x)
    return powers + circular + sinh(x) + cosh(x) + tanh(x) + asinh(x) + atanh(x) + 2 * erf(x) + erfc(x)


def positive(x, y):
    logarithms = log(x) + log2(x) + log10(x) + acosh(1 + x) + xlogy(y, x) + logaddexp(x, y) + lgamma(y)
    parts = fmod(y, x) + y % x + copysign(x, y) + frexp(y)[0] + modf(y)[0]
    return logarithms + parts + sqrt(x) + x**y + gamma(y) + hypot(x, y) + atan2(x, y)


def of_complex(z, w):
    return z / w + exp(z) * log(w) + sqrt(conj(z)) + abs(z) + 1j * angle(w)


kernel f(x: float64, y: float64) -> bool:
    check(near_zero, x)
    check(positive, x, y)
    check(of_complex, complex(x, y), complex(y, 0.5))
    return True


kernel twice(x: float64) -> bool:
    check(grad(lambda x: tanh(x) + lgamma(x + 1) + sinc(x) + logaddexp(x, 0) + 2**x), x)
    return True


# f(0.6, 2.3) -> bool(True)
# f(0.05, -1.37) -> bool(True)
# twice(0.0) -> bool(True)
