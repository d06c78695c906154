kernel f(a: ... * int16, b: ... * int32, x: ... * float32) -> (... * float64, ... * float64):
    return a * x, b * x


# f(int16[3], int32[3], float32[0.1]) -> float64[0.30000001192092896], float64[0.30000000447034836]
