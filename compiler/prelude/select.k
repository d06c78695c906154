# Selecting by masks.


def np_flatnonzero(a):
    flat = a if a.ndim == 1 else reshaped(a, (a.size,))
    found, count = empty(len(flat), int64), 0
    for i, v in enumerate(flat):
        found[count] = i
        count += int(bool(v))
    return found[:count]


def np_nonzero(a):
    return unravelled(flatnonzero(a), a.shape)


def unravelled(flat, shape):
    """The indices of positions in C order."""
    if len(shape) == 1:
        return (flat,)
    return unravelled(flat // shape[-1], shape[:-1]) + (flat % shape[-1],)
