kernel fall(start: ... * 2 * int32, steps: int64) -> ... * 2 * int32:
    p, v = start, zeros(2, int32)
    for _ in range(steps):  # plan: no stored whole
        v = v - int32([0, 1])  # plan: no stored whole
        if p[1] < 0:
            v = -2 * v  # plan: no stored whole
        p = p + v  # plan: no stored whole
    return p


kernel grows(x: 2 * int32, steps: int64) -> int64:
    p = x
    for i in range(steps):
        p = full(i + 1, p[0], int32)
    return sum(p)


kernel shared(x: 2 * int32, steps: int64) -> int32:
    a = copy(x)
    p = a * 2
    for _ in range(steps):
        p = a
    p[0] += 1
    return p[0]


# fall(int32[5, 1], 3) -> int32[5, 4]
# grows(int32[5, 1], 0) -> int64(6)
# grows(int32[5, 1], 3) -> int64(15)
# shared(int32[5, 1], 0) -> int32(11)
# shared(int32[5, 1], 2) -> int32(6)
