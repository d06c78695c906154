kernel axpy[T: float](a: ... * T, x: ... * T, y: ... * T) -> ... * T:
    return a * x + y


kernel total(x: ... * N * float32) -> ... * float32:
    return sum(x)


kernel project(x: ... * N * float32, w: N * float32) -> ... * float32:
    return x @ w


kernel median(x: ... * N * int32) -> ... * int32:
    return sort(x)[N // 2]


kernel bump(counts: inout ... * uint8, by: ... * uint8):
    counts += by


kernel halve(x: ... * int32) -> (... * int32, ... * bool):
    assert x >= 0, "x is negative"
    return x // 2, x % 2 == 1


kernel then(x: ... * int32) -> ... * int32:
    return x + 1


kernel __proto__(x: ... * int32) -> ... * int32:
    return x + 2


kernel partial_sum(x: ... * N * int32, at: ... * int32) -> ... * int64:
    return cumsum(x)[at]


kernel mirrored(x: ... * N * uint8) -> ... * int64:
    wide = zeros(N, int32)
    wide[:] = x
    wide[0] = 1
    return sum(wide * wide[::-1])


PRIMES = [
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109,
    113, 127, 131, 137, 139, 149, 151, 157, 163, 167, 173, 179, 181, 191, 193, 197, 199, 211, 223, 227, 229, 233, 239,
    241, 251, 257, 263, 269, 271, 277, 281, 283, 293, 307, 311, 313, 317, 331, 337, 347, 349,
]


kernel prime[T: int8 | int32](i: ... * T) -> ... * int32:
    return int32(PRIMES[i])


kernel above(x: ... * N * int32, limit: inout ... * int32) -> (... * M * int32, ... * int32):
    limit += 1
    return x[x > limit], limit


@differentiable
kernel scaled(a: ... * float32, x: ... * float32) -> ... * float32:
    return a * x * x


@differentiable
kernel root(a: ... * float32, x: ... * float32) -> ... * float32:
    while abs(x * x - a) > 1e-6 * a:
        x = 0.5 * (x + a / x)
    return x
