kernel f[T: int16 | float32](like: ... * T, x: ... * float64) -> ... * float64:
    return T(x)


# f(int16[0], float64[2.7]) -> float64[2]
# f(float32[0], float64[2.7]) -> float64[2.700000047683716]
