kernel excess(n: ... * int32) -> ... * float32:
    return float(n) - 2**24
