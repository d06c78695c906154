kernel f[T: int32 | float32](x: ... * T) -> ... * T:
    return x << 1  # error: float32
