kernel f(a: ... * int8) -> ... * float64:
    return a * 0.1


# f(int8[3]) -> float64[0.30000000000000004]
