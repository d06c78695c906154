from typing import NamedTuple


class Line(NamedTuple):
    slope: float
    offset: float


def loss(w, b, x):
    return sum((w * x + b) ** 2)


kernel several(w: float32, b: float32, x: N * float32) -> (float32, float32, N * float32):
    value, (by_b, by_x) = value_and_grad(loss, (1, -1))(w, b, x)
    return value, by_b, by_x


kernel named(w: float32, b: float32, x: N * float32) -> (float32, float32):
    found = grad(lambda line: loss(line.slope, line.offset, x))(Line(w, b))
    return found.slope, found.offset


kernel with_more(x: N * float32) -> (N * float32, int64):
    return grad(lambda x: (sum(x * x), argmax(x)), has_aux=True)(x)


kernel pulled(x: N * float32) -> N * float32:
    """A later write changes neither the argument nor what the function reads."""
    y, scale = copy(x), copy(x)
    _, pullback = vjp(lambda y: (y * y * scale, sum(y)), y)
    y[0] = scale[1] = 100
    return pullback((ones(N, float32), 2.0))[0]


kernel stopped(x: ... * float32) -> (... * float32, ... * float32):
    return grad(lambda x: x * stop_gradient(x))(x), grad(grad(lambda x: x * x * stop_gradient(x)))(x)


kernel of_complex(z: ... * complex64) -> ... * complex64:
    return grad(lambda z: z.real**2 + 3 * z.imag)(z)


kernel of_halves(x: N * float16, y: N * bfloat16) -> (N * float16, N * bfloat16):
    return grad(lambda x, y: sum(float16(x * x) * bfloat16(2 * y)), (0, 1))(x, y)


# several(float32(2), float32(1), float32[1, 2]) -> float32(34), float32(16), float32[12, 20]
# named(float32(2), float32(1), float32[1, 2]) -> float32(26), float32(16)
# with_more(float32[1, 3, 2]) -> float32[2, 6, 4], int64(1)
# pulled(float32[1, 2]) -> float32[4, 10]
# stopped(float32[3]) -> float32[3], float32[6]
# of_complex(complex64[2+1j]) -> complex64[4-3j]
# of_halves(float16[1, 2], bfloat16[3, 4]) -> float16[12, 32], bfloat16[2, 8]
