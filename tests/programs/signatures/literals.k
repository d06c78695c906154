kernel f[T: uint8 | int64 | float | complex](a: ... * T, x: ... * T) -> ... * T:
    return a * x


# f(2.5, float32[2]) -> float32[5]
# f(2, uint8[2]) -> uint8[4]
# f(300, uint8[2]) -> int64[600]
# f(2, 3) -> int64(6)
# f(2, 0.5) -> float64(1)
# f(2j, float32[2]) -> complex64[4j]
