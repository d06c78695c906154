kernel f[T: float](x: ... * T) -> ... * T:
    return x

kernel f(x: ... * float64) -> ... * int64:
    return int64(x)
