# Derivatives of functions, with JAX's conventions. `check/derivative.rs` has the intrinsics.


def np_jvp(fun, primals, tangents):
    assert isinstance(primals, tuple) and isinstance(tangents, tuple), "`jvp` takes a tuple of each kind of argument"
    return differentiated(forward_region, fun, primals, tangents)


def forward_region(fun, primals, tangents):
    return split_tangents(fun(*each_number(with_tangent, primals, tangents)))


def reverse_region(fun, primals, gradients):
    return as_objective(fun(*each_number(with_gradient, primals, gradients)))


def value_and_gradients(fun, primals):
    totals = in_memory(each_number(zero_gradient, primals))
    value = differentiated(reverse_region, fun, primals, totals)
    return value, each_number(gradient_in, primals, totals)


def gradient_in(x, total):
    """For a complex input, the conjugate makes reverse mode the transpose of `jvp`."""
    return x.dtype(conj(total if x.ndim else total[0]))


def zero_gradient(x):
    assert is_inexact(x), "a gradient is by floats or complex numbers; cast the argument, or leave it out of `argnums`"
    return zeros(x.shape if x.ndim else 1, result_type(x.dtype, float32))


def np_value_and_grad(fun, argnums, has_aux):
    return lambda *args: value_and_grad_at(fun, argnums, has_aux, args)


def value_and_grad_at(fun, argnums, has_aux, args):
    if has_aux:
        value, gradients = value_and_grad_at(lambda *own: fun(*own)[0], argnums, False, args)
        return (value, fun(*unshared(args))[1]), gradients
    chosen = tuple(position_among(k, args) for k in as_tuple(argnums))
    assert chosen, "`argnums` must name some argument"
    assert len(tuple(k for j in chosen for k in chosen if j == k)) == len(chosen), "`argnums` names an argument twice"
    primals = tuple(args[k] for k in chosen)
    value, gradients = value_and_gradients(lambda *own: fun(*with_replaced(args, chosen, own)), primals)
    return value, gradients if isinstance(argnums, tuple) else gradients[0]


def position_among(k, args):
    assert is_constant(k) and -len(args) <= k < len(args), "`argnums` must be constants that name arguments of the call"
    return k % len(args)


def with_replaced(args, positions, values):
    if not positions:
        return args
    k = positions[0]
    return with_replaced(args[:k] + values[:1] + args[k + 1 :], positions[1:], values[1:])


def np_grad(fun, argnums, has_aux):
    return lambda *args: without_value(value_and_grad_at(fun, argnums, has_aux, args), has_aux)


def without_value(both, has_aux):
    return (both[1], both[0][1]) if has_aux else both[1]


def np_vjp(fun, primals):
    """The pullback runs the function again, on its arguments and its variables as they are now."""
    now, at = unshared(fun), unshared(primals)
    return fun(*unshared(primals)), lambda cotangent: pulled_back(now, at, cotangent)


def pulled_back(fun, primals, cotangent):
    return value_and_gradients(lambda *own: paired(fun(*own), cotangent), primals)[1]


def paired(y, cotangent):
    """The number whose gradient a cotangent pulls back to."""
    if isinstance(y, tuple):
        assert isinstance(cotangent, tuple) and len(cotangent) == len(y), "there must be a cotangent for each result"
        return paired(y[0], cotangent[0]) + paired(y[1:], cotangent[1:]) if y else 0.0
    if y is None or not is_inexact(y):
        return 0.0
    assert y.shape == cotangent.shape, "a cotangent must have the shape of its result"
    terms = (y * cotangent).real
    return sum(terms) if y.ndim else terms


def np_custom_jvp(fun, rule):
    return lambda *args: by_rule(fun, rule, args)


def called(fun, args):
    return fun(*args)


def mean_of_ties(items, extreme):
    """What the least or the greatest of some items has the derivative of."""
    is_tied = lambda item: (item == extreme) | isnan(item)
    return sum(where(is_tied(it), it, 0) for it in items) / sum(items.dtype(is_tied(it)) for it in items)
