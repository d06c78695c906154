# Array functions that are loops.


def range_length(start, stop, step):
    start, stop, step = int64(start), int64(stop), int64(step)
    assert step != 0, "a step cannot be zero"
    low, high = (start, stop) if step > 0 else (stop, start)
    # Halves cannot overflow, and the optimiser drops the check wherever it knows the bounds to be small.
    half = (high >> 1) - (low >> 1)
    assert (low == 0) | (abs(half) < 2**62), "the bounds of this range are too far apart for int64"
    return (max(high - low, 0) - 1) // abs(max(step, 1 - 2**63)) + 1


def first_position(x, value):
    """Where x first has this value of its own, in C order. The value is NaN if x has one."""
    if x.ndim == 1:
        return min(i if (v == value) | (v != v) else len(x) for i, v in enumerate(x))
    first = min(i if any((row == value) | (row != row)) else len(x) - 1 for i, row in enumerate(x))
    return int64(first) * x[first].size + first_position(x[first], value)


def running_product(x, product):
    for v in x:
        product = product * v if x.ndim == 1 else running_product(v, product)
    return product
