K = 273.15


kernel f(x: K * float32) -> K * float32:
    return x + K  # error: both a dimension and a constant
