def as_tuple(axes):
    return axes if isinstance(axes, tuple) else (axes,)


def sum_over(x, axes, done=0):
    if done == len(axes):
        return x
    return sum_over(sum(x, axis=axes[done]), axes, done + 1)


kernel f(x: L * M * N * int64) -> (M * int64, int64, bool):
    axes = tuple(reversed(tuple(a for a in range(3) if a not in as_tuple(1))))
    return sum_over(x, axes), len(axes + (1,) * 3), axes == (2, 0)


# f(int64[[[1, 2], [3, 4]], [[10, 20], [30, 40]]]) -> int64[33, 77], int64(5), bool(True)
