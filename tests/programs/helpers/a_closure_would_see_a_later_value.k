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
