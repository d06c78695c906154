def bump(a):
    a[0] += 1
    return a[0]


kernel positional(x: inout N * int64) -> int64:
    return min(x[0], bump(x))


kernel keywords(x: inout N * int64) -> int64:
    return clip(a_max=bump(x), a=x[0], a_min=0)


kernel defaults(x: inout N * int64) -> int64:
    steps = tuple(lambda i=i: i for i in (10, 20))
    k = 100
    f = lambda first=x[0], k=k: first + k
    x[0] = k = 0
    return f() + steps[0]()


# positional(int64[3]) -> int64(3), int64[4]
# keywords(int64[3]) -> int64(4), int64[4]
# defaults(int64[3]) -> int64(113), int64[0]
