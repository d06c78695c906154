kernel plus[T: float | int32 | int64](a: ... * T, b: ... * T) -> ... * T:
    return a + b


kernel minus(a: ... * int64, b: ... * int64) -> ... * int64:
    return a - b


kernel axpy[T: float](a: ... * T, x: ... * T, y: ... * T) -> ... * T:
    """Scale x by a and add y."""
    return a * x + y


kernel halve(x: ... * float32) -> ... * float32:
    return x / 2


kernel split(a: ... * int32, b: ... * int32) -> (... * int32, ... * int32):
    return a // b, a % b


kernel safe_log(x: ... * float64) -> ... * float64:
    return log(x) / x if x > 0 else 0


kernel widen(x: ... * bfloat16) -> ... * float32:
    return x


kernel narrow(x: ... * float32) -> ... * bfloat16:
    return x


kernel churn(x: ... * uint64, turns: int64) -> ... * uint64:
    for _ in range(turns):
        x = (x ^ (x >> 7)) * 31 + 1
    return x


kernel positive(x: ... * float64) -> ... * float64:
    assert x > 0, "x must be positive"
    return x


kernel softmax[T: float](x: ... * N * T) -> ... * N * T:
    e = exp(x - max(x))
    return e / sum(e)


kernel total(x: ... * N * float64) -> ... * float64:
    return sum(x)


kernel reverse(x: ... * N * float64) -> ... * N * float64:
    return x[::-1]


kernel cross2(a: ... * 2 * float64, b: ... * 2 * float64) -> ... * float64:
    return a[0] * b[1] - a[1] * b[0]


kernel pick(x: ... * N * float64, i: ... * int64) -> ... * float64:
    return x[i]


kernel smooth(x: ... * N * float32, w: K * float32) -> ... * (N - K + 1) * float32:
    return [sum(x[i : i + K] * w) for i in range(N - K + 1)]


kernel ramp(start: ... * float64) -> ... * M * float64:
    return start + arange(M)


kernel repeat(x: ... * float32, n: int64) -> ... * n * float32:
    return full(n, x)


kernel append(cache: inout ... * S * D * float32, row: ... * D * float32, at: int64):
    cache[at] = row


kernel same(a: Dims... * float64, b: Dims... * float64) -> Dims... * bool:
    return a == b


kernel unless(x: ... * float64, flag: ... * bool) -> ... * float64:
    return 0.0 if flag else x
