kernel f(a: ... * uint8, b: ... * int16, c: ... * int32) -> (... * float64, ... * float64, ... * float64):
    return sqrt(a), sqrt(b), sqrt(c)


# f(uint8[2], int16[2], int32[2]) -> float64[1.4142135381698608], float64[1.4142135381698608], float64[1.4142135623730951]
