def rough_root(x):
    return bitcast((bitcast(x, int32) >> 1) + 0x1FBD1DF5, float32)  # error: has no derivative


kernel reverse(x: float32) -> float32:
    return grad(rough_root)(x)


def through_memory(x):
    bits = bitcast(x, int32)  # error: has no derivative
    bits[0] = 0
    return sum(float32(bits))


kernel forward(x: N * float32) -> float32:
    return jvp(through_memory, (x,), (x,))[1]


kernel of_an_array(x: N * float32) -> N * float32:
    return grad(sin)(x)  # error: a gradient is of one real float


kernel by_an_integer(n: int64) -> float64:
    return grad(lambda n: n * 1.5)(n)  # error: a gradient is by floats


def log_into(y, x):
    y[0] = x
    return y[0] * x


kernel with_an_effect(x: float32) -> float32:
    y = zeros(1, float32)
    return grad(lambda x: log_into(y, x))(x)  # error: writes to an array from outside


def scaled(w):
    return custom_jvp(lambda x: w * x, lambda p, t: (w * p[0], w * t[0]))(w)  # error: also reads a variable


kernel past_a_rule(w: float32) -> float32:
    return grad(scaled)(w)


kernel clipped(x: float32) -> float32:
    return grad(custom_jvp(sin, lambda p, t: (sin(p[0]), clip(t[0], -1, 1))))(x)  # error: must be linear


kernel squared(x: N * float32) -> N * float32:
    return jvp(custom_jvp(sin, lambda p, t: (sin(p[0]), t[0] * t[0])), (x,), (x,))[1]  # error: must be linear


kernel one_sided(x: float32) -> float32:
    return grad(custom_jvp(sin, lambda p, t: (sin(p[0]), where(t[0] > 0, t[0], 0))))(x)  # error: must be linear


kernel wrong_tangent(x: N * float32) -> N * float32:
    return jvp(sin, (x,), (1.0,))[1]  # error: a tangent has the shape of its value
