# Holds forward mode to central differences, and reverse mode to forward mode by the dot-product identity.

STEP = 1e-6


def direction(x, seed):
    """Numbers of no pattern in the shape of x."""
    k = arange(x.size if x.ndim else 0)
    parts = seed - float64((37 * k + 11) * k >> 2 & 31).reshape(x.shape) / 16 if x.ndim else float64(seed)
    return complex(parts, parts * parts - 1) if x.dtype == complex128 else parts


def squash(x):
    """Bounded and smooth, and far less code than `tanh`."""
    return x / (1 + x * x)


def inner(a, b):
    terms = (a * b).real
    return sum(terms) if terms.ndim else terms


def moved(f, args, tangents, step):
    return f(*tuple(x + step * t for x, t in zip(args, tangents)))


def check(f, *args):
    tangents = tuple(direction(x, 0.7 + n) for n, x in enumerate(args))
    y, tangent = jvp(f, args, tangents)
    cotangent = direction(y, 0.3)
    forward, reverse = inner(tangent, cotangent), 0.0
    for gradient, t in zip(vjp(f, *args)[1](cotangent), tangents):
        reverse += inner(gradient, t)
    difference = 0.0
    for step in [STEP, -STEP]:
        difference += inner(moved(f, args, tangents, step), cotangent) / (2 * step)
    assert abs(forward - difference) <= 1e-6 * (1 + abs(difference)), "forward mode differs from the difference"
    assert abs(reverse - forward) <= 1e-11 * (1 + abs(forward)), "reverse mode differs from forward mode"
