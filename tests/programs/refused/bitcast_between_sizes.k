kernel f(x: ... * float32) -> ... * uint64:
    return bitcast(x, uint64)  # error: float32
