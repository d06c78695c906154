kernel f(h: ... * uint64) -> ... * uint64:
    return sum([h, h, 0])  # error: NumPy would make float64 of this list
