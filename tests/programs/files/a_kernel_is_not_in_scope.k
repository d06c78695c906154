kernel abs(x: ... * float64) -> ... * float64:
    return abs(x)


# abs(float64[-1.5, -0.0]) -> float64[1.5, 0]
