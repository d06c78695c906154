@differentiable
kernel update(x: inout N * float32):  # error: has no `inout`
    x *= 2


@differentiable
kernel count(x: N * float32) -> int64:  # error: needs a float or complex parameter, and such a result
    return sum(x > 0)


@differentiable(n)  # error: `n` is no float or complex parameter
kernel power(x: float32, n: int32) -> float32:
    return x * float32(n)


@differentiable
kernel f(x: float32) -> float32:
    return x


kernel f_vjp(x: float32) -> float32:  # error: makes a kernel `f_vjp` too
    return x
