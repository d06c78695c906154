def bump(a):
    a[0] += 1
    return a[0]


def add(a, b):
    a += b


kernel an_input(x: N * int64) -> int64:
    return bump(x)  # error: `inout`


kernel in_no_order(x: inout N * int64) -> N * int64:
    return [bump(x) for i in range(N)]  # error: `for` statement


kernel after_an_unread_array(x: inout N * int64) -> N * int64:
    return x * 2 + bump(x)  # error: a statement of its own


kernel overlapping(z: inout N * complex64):
    add(z, z.imag)  # error: share elements


def bumped(a):
    a += 1
    return a


kernel in_an_iterable(x: inout N * int64) -> int64:
    return min(v for v in bumped(x))  # error: a statement of its own
