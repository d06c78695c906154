kernel f[A: int8 | int32, B: float](a: ... * A, b: ... * B) -> (... * B, ... * A):
    return b, a


# f(int8[1], float64[2]) -> float64[2], int8[1]
# f(int16[1], float16[2]) -> float32[2], int32[1]
