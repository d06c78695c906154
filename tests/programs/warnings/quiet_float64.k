kernel f(n: ... * int32, x: ... * float32) -> ... * float32:
    return n * x  # warning: float64


kernel silenced(n: ... * int32, x: ... * float32) -> ... * float32:
    return float32(n) * x


kernel declared(n: ... * int32, x: ... * float32) -> ... * float64:
    return n * x


# f(int32[16777217], float32[3]) -> float32[50331652]
