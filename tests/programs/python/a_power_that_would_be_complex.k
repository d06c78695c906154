kernel f(x: ... * float64, y: ... * float64) -> ... * float64:
    return float(x) ** float(y)  # raises


# f(float64[-2, 4], float64[3, 0.5]) -> float64[-8.0, 2.0]
# f(float64[-8], float64[0.5]) -> Value: complex
