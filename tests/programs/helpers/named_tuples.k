from collections import namedtuple
from typing import NamedTuple


class Range(NamedTuple):
    """Both ends belong to it."""
    low: int
    high: int = 0


Pair = namedtuple("Pair", "counts, size")


def widen(r, v):
    return Range(min(r.low, v), high=max(r[1], v))


kernel f(x: N * int64) -> (int64, int64, 2 * int64):
    r = Range(x[0])
    p = Pair(zeros(2, int64), N)
    for v in x:
        r = widen(r, v)
        p.counts[v % 2] += p.size
    low, high = r
    return low, high, p.counts


# f(int64[3, -4, 7]) -> int64(-4), int64(7), int64[3, 6]
