kernel a(x: Rows * int8) -> (Row - 1) * int8:  # error: did you mean `Rows`
    return x


kernel b(x: N * int8) -> (N / 2) * int8:  # error: `//`
    return x


kernel c(x: N * int8, k: float32) -> (N * k) * int8:  # error: not an integer
    return x


kernel d(k: ... * int64) -> ... * k * int8:  # error: has dimensions
    return zeros(k, int8)


kernel e(x: N * int8) -> (N // 0) * int8:  # error: zero
    return x
