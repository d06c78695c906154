kernel f[T: float64 | int32 | float32 | int16](x: ... * T) -> ... * T:
    return x


# f(uint8[1]) -> int16[1]
# f(uint16[1]) -> int32[1]
# f(uint32[1]) -> float64[1]
# f(float16[1]) -> float32[1]
