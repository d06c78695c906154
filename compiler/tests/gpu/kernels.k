kernel mix(a: ... * int32, b: ... * int32) -> ... * int32:
    return 3 * a - b


kernel bump(x: inout ... * uint8, by: ... * uint8):
    x[...] = x + by


kernel total(x: ... * N * int32) -> ... * int32:
    return int32(sum(x))


kernel flip(x: ... * N * int32) -> ... * N * int32:
    return x[::-1]


kernel pick(table: K * int32, i: ... * int32) -> ... * int32:
    return table[i]


kernel ramp(n: int32) -> (n + 1) * int32:
    return int32(arange(n + 1))


kernel halve(x: ... * float64) -> ... * float64:
    return x / 2


kernel tally(x: inout ... * int32, like: K * uint8) -> ... * int32:
    local = zeros(K, int32)
    local[x] = 5
    local[-1] = 7
    x[...] = x + 1
    return local[x - 1] + local[-1]


kernel mirrored(x: ... * N * uint8) -> ... * int64:
    wide = zeros(N, int32)
    wide[:] = x
    wide[0] = 1
    return sum(wide * wide[::-1])


kernel sized_by_data(n: ... * int32) -> ... * int64:
    local = arange(n)
    local[0] = 5
    return sum(local * local[::-1])


kernel scramble(x: inout ... * uint32, turns: ... * int32):
    y = x
    for _ in range(turns):
        y = y * 1664525 + (y >> 7)
    x[...] = y


kernel matvec(m: R * C * int32, v: C * int32) -> R * int32:
    return m @ v


kernel matmul(a: M * K * int32, b: K * N * int32) -> M * N * int32:
    return a @ b


kernel centred(x: ... * N * int32) -> ... * N * int64:
    return cumsum(x - max(x))


kernel both(x: ... * int32) -> (... * int32, ... * int32):
    return x + 1, x - 1


kernel decay(x: ... * N * int32) -> ... * int32:
    level = int32(0)
    for a in x:
        for b in x:
            level = (level >> 1) + a * b
    return level
