# C's table of special cases.


kernel f[T: float](x: ... * T, y: ... * T) -> ... * T:
    return x**y


# f(float32[0, 0, 0, 0, 0, 0, 0, 0, 0], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, 0, inf, 0, inf, 0, inf, nan]
# f(float32[-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, -0.0, -inf, 0, inf, 0, inf, nan]
# f(float32[1, 1, 1, 1, 1, 1, 1, 1, 1], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, 1, 1, 1, 1, 1, 1, 1]
# f(float32[-1, -1, -1, -1, -1, -1, -1, -1, -1], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, -1, -1, 1, nan, 1, 1, nan]
# f(float32[inf, inf, inf, inf, inf, inf, inf, inf, inf], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, inf, 0, inf, 0, inf, 0, nan]
# f(float32[-inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, -inf, -0.0, inf, 0, inf, 0, nan]
# f(float32[nan, nan, nan, nan, nan, nan, nan, nan, nan], float32[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float32[1, 1, nan, nan, nan, nan, nan, nan, nan]
# f(float32[0.5, 0.5, 0.5, 0.5, 0.5], float32[inf, -inf, nan, 1e+30, -1e+30]) -> float32[0, inf, nan, 0, inf]
# f(float32[-0.5, -0.5, -0.5, -0.5, -0.5], float32[inf, -inf, nan, 1e+30, -1e+30]) -> float32[0, inf, nan, 0, inf]
# f(float32[-2, -2, -2, -2, -2], float32[inf, -inf, nan, 1e+30, -1e+30]) -> float32[inf, 0, nan, inf, 0]
# f(float32[-2, -1, -1], float32[0.5, 8.388609e+06, 1.6777216e+07]) -> float32[nan, -1, 1]
# f(float64[0, 0, 0, 0, 0, 0, 0, 0, 0], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, 0, inf, 0, inf, 0, inf, nan]
# f(float64[-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, -0.0, -inf, 0, inf, 0, inf, nan]
# f(float64[1, 1, 1, 1, 1, 1, 1, 1, 1], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, 1, 1, 1, 1, 1, 1, 1]
# f(float64[-1, -1, -1, -1, -1, -1, -1, -1, -1], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, -1, -1, 1, nan, 1, 1, nan]
# f(float64[inf, inf, inf, inf, inf, inf, inf, inf, inf], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, inf, 0, inf, 0, inf, 0, nan]
# f(float64[-inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf, -inf], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, -inf, -0.0, inf, 0, inf, 0, nan]
# f(float64[nan, nan, nan, nan, nan, nan, nan, nan, nan], float64[0, -0.0, 3, -3, 2, -0.5, inf, -inf, nan]) -> float64[1, 1, nan, nan, nan, nan, nan, nan, nan]
# f(float64[0.5, 0.5, 0.5, 0.5, 0.5], float64[inf, -inf, nan, 1e+30, -1e+30]) -> float64[0, inf, nan, 0, inf]
# f(float64[-0.5, -0.5, -0.5, -0.5, -0.5], float64[inf, -inf, nan, 1e+30, -1e+30]) -> float64[0, inf, nan, 0, inf]
# f(float64[-2, -2, -2, -2, -2], float64[inf, -inf, nan, 1e+30, -1e+30]) -> float64[inf, 0, nan, inf, 0]
# f(float64[-2, -1, -1], float64[0.5, 8388609, 16777216]) -> float64[nan, -1, 1]
