kernel f(a: ... * uint8) -> ... * float32:
    return a / 255  # warning: float64


kernel silenced(a: ... * uint8) -> ... * float32:
    return float64(a) / 255
