# The bodies of the kernels that `@differentiable` adds. `chosen` are the positions of the parameters that vary.

# Outer positions are differentiated in blocks. One has about this many elements, so that it stays in a cache, and at
# least this many positions, so that the sums for what they share are worth a product.
BLOCK_ELEMENTS = 2**17
BLOCK_POSITIONS = 32


def as_function_of(kernel, args, chosen):
    return lambda *own: as_tuple(kernel(*with_replaced(args, chosen, own)))


def kernel_jvp(kernel, args, chosen, tangents):
    return np_jvp(as_function_of(kernel, args, chosen), tuple(args[k] for k in chosen), tangents)[1]


def kernel_vjp(kernel, args, chosen, cotangents, places):
    for place in places:
        if place is not None:
            place[...] = 0
    objective = lambda *own: paired(as_function_of(kernel, args, chosen)(*own), cotangents)
    return gradients_or_added(objective, tuple(args[k] for k in chosen), places)


def gradients_or_added(objective, primals, places):
    """A gradient that has a place is added to that, and is `None` here."""
    totals = in_memory(tuple(zero_gradient(x) if place is None else place for x, place in zip(primals, places)))
    _ = differentiated(reverse_region, objective, primals, totals)
    return tuple(gradient_in(x, total) if place is None else None for x, total, place in zip(primals, totals, places))


def add_gradients(kernel, args, chosen, cotangents, is_outer, gradients, steps):
    """A gradient whose outer step is 0 is of a parameter that is broadcast."""
    moving = tuple(a for a, outer in zip(args, is_outer) if outer) + tuple(c for c in cotangents if c is not None)
    count, elements = len(moving[0]), 1
    for array in moving:
        elements = max(elements, size_of(array.shape[1:]))
    length = max(BLOCK_ELEMENTS // elements, BLOCK_POSITIONS)
    for block in range((count - 1) // length + 1):
        start = block * length
        part = (start, min(length, count - start))
        own = tuple(rows_of(a, *part) if outer else a for a, outer in zip(args, is_outer))
        seeds = tuple(None if c is None else rows_of(c, *part) for c in cotangents)
        found = gradients_of_block(kernel, own, chosen, seeds, is_outer, part[1])
        for k, gradient, total, step in zip(chosen, found, gradients, steps):
            if not is_outer[k]:
                total += gradient
            elif step == 0:
                total[0] += sum(gradient, 0)
            else:
                rows = rows_of(total, *part)
                rows += gradient


def store_gradients_of_block(kernel, args, chosen, cotangents, is_outer, totals, count, adds):
    """For shaders, whose host makes the blocks. A total has a row for each position, or one for their sum. What it holds
    is kept if its bit of `adds` is set."""
    found = gradients_of_block(kernel, args, chosen, cotangents, is_outer, count)
    for n, (k, gradient, total) in enumerate(zip(chosen, found, totals)):
        kept = lambda old: where((adds >> n) & 1 == 1, old, 0)
        if not is_outer[k]:
            total[0] = kept(total[0]) + gradient
        elif len(total) == count:
            total[...] = kept(total) + gradient
        else:
            total[0] = kept(total[0]) + sum(gradient, 0)


def gradients_of_block(kernel, args, chosen, cotangents, is_outer, count):
    def objective(*own):
        varied = with_replaced(args, chosen, own)
        return sum(paired_at(kernel, varied, cotangents, is_outer, p) for p in range(count))

    return value_and_gradients(objective, tuple(args[k] for k in chosen))[1]


def rows_of(a, start, count):
    return a[start : start + count]


def paired_at(kernel, args, cotangents, is_outer, p):
    results = as_tuple(kernel(*tuple(a[p] if outer else a for a, outer in zip(args, is_outer))))
    return paired(results, tuple(None if c is None else c[p] for c in cotangents))
