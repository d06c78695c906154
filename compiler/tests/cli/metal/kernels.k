# A docstring gives the size of each core dimension, in the order of the loop's `dimensions`.
# Sums are of numbers that add exactly in any order, or that do not cancel.


kernel axpy(a: float32, x: ... * float32, y: ... * float32) -> ... * float32:
    return a * x + y


kernel maths(x: ... * float32, z: ... * complex64) -> (... * float32, ... * float32, ... * complex64):
    return tanh(20 * x) + 2, abs(x) ** x + sin(1e6 * x) ** 2 + fma(x, x, 1), z * z


kernel integers[T: int8 | uint16 | int32 | int64 | uint64](a: ... * T, b: ... * T) -> (... * T, ... * T, ... * float32):
    n = b & 63
    return a // (b >> n) + a % 7 + a * b, (a << n) ^ T(float32(b) / 3) ^ T(popcount(a)), float32(a >> n)


kernel packed(x: ... * float16, keep: ... * bool, count: inout ... * uint8) -> (... * bfloat16, ... * bool):
    count += 1
    return x * 3 if keep else x, x < 0


kernel reserved_words(
    half: ... * int32, each: ... * int32, device: ... * int32, _buffer_sizes: ... * int32, fail: ... * int32
) -> ... * int32:
    return [3, 1, 4, 1, 5][half % 5] + each - device * fail + _buffer_sizes


kernel softmax(x: ... * N * float32) -> ... * N * float32:
    """5000"""
    e = exp(x - max(x))
    return e / sum(e)


kernel in_registers(x: ... * N * int32) -> ... * N * int32:
    """300"""
    return x - min(x)


kernel extremes(x: ... * N * int16) -> (... * int64, ... * int16, ... * bool, ... * int64):
    """1300"""
    return argmax(x), min(x), any(x == 7), sum(x)


kernel matmul(a: ... * M * K * int32, b: K * N * int32) -> ... * M * N * int32:
    """19 7 23"""
    return a @ b


kernel layer(x: ... * K * int16, w: K * N * int16) -> ... * N * int16:
    """21 70"""
    return (x @ w) ^ 5


kernel running(x: ... * N * int8) -> (... * N * int64, ... * int64):
    """2500"""
    return cumsum(x), sum(x[x > 3][::2])


kernel long_rows(m: ... * R * C * float32) -> (... * R * float32, ... * float32):
    """3 600"""
    return max(m, axis=1), sum(m)


kernel blur(x: ... * H * W * uint8) -> ... * H * (W - 2) * uint8:
    """9 71 69"""
    return uint8((uint16(x[:, :-2]) + x[:, 1:-1] + x[:, 2:]) // 3)


kernel rounds(x: ... * N * int8) -> ... * N * int8:
    """300"""
    a, b = copy(x), zeros(N, int8)
    for r in range(17 + int(x[0]) % 2):
        b[:] = a[::-1] + a[0]
        a, b = b, a
    return a


kernel in_order(x: ... * N * uint8, seen: inout ... * 256 * uint32) -> ... * N * uint8:
    """200 256"""
    for v in x:
        seen[v] += 1
    return sort(x)


kernel sized_by_data(x: ... * N * uint8) -> ... * int64:
    """40"""
    squares = arange(int(x[0]) + 1) ** 2
    squares[0] = 5
    return sum(squares[::-1] * squares)


kernel fails_in_one_lane(x: ... * N * int32) -> ... * int64:
    """700"""
    total = sum(x[N if i == 333 else i] for i in range(N))
    return total + max(x)


kernel fails_after_a_sum(x: ... * N * uint8) -> ... * N * uint8:
    """700"""
    y = x + 1
    assert sum(x) < 100, "too bright"
    return y
