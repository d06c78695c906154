# The error function and its complement.


def erf_float(x):
    a, split = abs(x), like(x, ERF_SPLIT)
    small = muladd(a, polynomial(a * a, ERF_F32, ERF_F64), a)
    # The fourth root of erfc needs no exponential and a far shorter polynomial than erfc itself.
    root = polynomial(at_most(a, like(x, [4.0, 6.0])) - split, ERF_TAIL_F32, ERF_TAIL_F64)
    square = root * root
    return flip_sign(where(a < split, small, muladd(-square, square, 1)), sign_bit(x))


def erfc_float(x):
    a = at_most(abs(x), like(x, [10.5, 27.5]))
    square, square_error = exact_product(a, a)
    fraction, n = exp_of_pair(-square, -square_error)
    above = polynomial(a, ERFC_ABOVE_F32, ERFC_ABOVE_F64)
    below = polynomial(a, ERFC_BELOW_F32, ERFC_BELOW_F64)
    y = times_power_of_two(fraction / muladd(a, like(x, SQRT_PI), above / below), n)
    return where(x < 0, 2 - y, y)
