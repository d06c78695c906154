def double(v):
    return v << 1

kernel f[T: int32 | float32](x: ... * T) -> ... * T:
    return double(x)
