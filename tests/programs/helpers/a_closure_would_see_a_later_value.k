kernel f(x: int64) -> int64:
    k = 1
    g = lambda v: v + k
    k = 2
    return g(x)  # error: a variable that it reads has changed


kernel in_a_loop(x: int64) -> int64:
    total = x
    g = lambda: total
    for i in range(x):
        total += g()  # error: a variable that it reads has changed
    return total


kernel one_for_each(x: int64) -> int64:
    steps = tuple(lambda: x + i for i in range(3))  # error: the last value of `i`
    return steps[0]()


kernel bound_together(x: int64) -> int64:
    x, g = 0, lambda: x
    return g()  # error: a variable that it reads has changed
