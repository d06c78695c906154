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
