kernel running(x: N * int32) -> N * int32:
    return cumsum(x, dtype=int32)


kernel ramp(n: int32) -> (n + 1) * int32:
    return int32(arange(n + 1))
