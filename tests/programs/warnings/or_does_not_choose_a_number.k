kernel f(x: ... * float64) -> ... * float64:
    return 2.0 * (x or x > 1)  # warning: give a bool

kernel g(x: ... * float64) -> ... * float64:
    return 1 if x or not (x and 2) else 0

# f(float64[0, 3]) -> float64[0, 2]
# g(float64[0, 3]) -> float64[1, 1]
