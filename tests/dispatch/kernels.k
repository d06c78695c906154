# The kernels that cases.txt calls.


kernel add[T: real](a: ... * T, b: ... * T) -> ... * T:
    return a + b


kernel copy[T: bool | number | half](x: ... * T) -> ... * T:
    return x


kernel first(x: ... * int32) -> ... * int32:
    return x


kernel first(x: ... * float32) -> ... * float32:
    return x


kernel first(x: ... * int16) -> ... * int16:
    return x


kernel pairs[T: float, U: float](x: ... * T, k: ... * U) -> (... * T, ... * U):
    return x, k


kernel half_bits(x: ... * float16) -> ... * uint16:
    return bitcast(float16(x), uint16)


kernel same(a: Dims... * int32, b: Dims... * int32) -> Dims... * int32:
    return a - b


kernel dot(a: ... * N * int32, b: ... * N * int32) -> ... * int64:
    return sum(a * b)


kernel reverse(x: ... * N * int32) -> ... * N * int32:
    return x[::-1]


kernel transpose(x: ... * M * N * int32) -> ... * N * M * int32:
    return x.T


kernel middle(x: ... * 3 * int32) -> ... * int32:
    return x[1]


kernel smooth(x: ... * N * float32, w: K * float32, gain: float32) -> ... * (N - K + 1) * float32:
    return [gain * sum(x[i : i + K] * w) for i in range(N - K + 1)]


kernel accumulate(total: inout ... * int32, x: ... * int32):
    total += x


kernel sized(n: int64, d: int64) -> (n // d + 4) * (max(min(n, d), 0)) * int8:
    return zeros((n // d + 4, max(min(n, d), 0)), int8)


kernel square(n: int64) -> (n * n) * int8:
    return zeros(n * n, int8)


kernel count(x: K * int32) -> (M * int64, (M + K) * int64):
    return arange(M), arange(M + K)


kernel lookup(table: N * int8, i: ... * int32) -> ... * int8:
    assert i != 7, "not {0}, please"
    return table[i]
