# NumPy's functions of numbers that are a few other operations.


def np_logical_and(a, b):
    return bool_(a) & bool_(b)


def np_logical_or(a, b):
    return bool_(a) | bool_(b)


def np_logical_xor(a, b):
    return bool_(a) ^ bool_(b)


def np_logical_not(x):
    return ~bool_(x)


def is_inexact(x):
    return result_type(x, 0.0) == result_type(x, False)


def round_to_decimals(x, decimals):
    """NumPy's way, which scales in the float's own precision."""
    scale = float(10 ** abs(decimals)) if is_constant(decimals) else round(10.0 ** abs(decimals))
    if is_inexact(x):
        return rint(x * scale) / scale if decimals >= 0 else rint(x / scale) * scale
    return x.dtype(x) if decimals >= 0 else x.dtype(rint(float64(x) / scale) * scale)
