# Short and long quotients, against NumPy's bits.


kernel f[T: float](x: ... * T, y: ... * T) -> (... * T, ... * T, ... * T):
    return fmod(x, y), x % y, x // y


# f(float32[1, -1], float32[0.1, 0.1]) -> float32[0.09999999, -0.09999999], float32[0.09999999, 1.4901161e-08], float32[9, -10]
# f(float32[3.4028235e+38, -3.4028235e+38], float32[4e-45, 1.1342745e+38]) -> float32[0, -0.0], float32[0, 0], float32[inf, -3]  # CPU only: a denormal
# f(float32[1e+30, 0.49999973], float32[7, -0.9999685]) -> float32[1, 0.49999973], float32[1, -0.4999688], float32[1.4285715e+29, -1]
# f(float32[5, -5], float32[inf, inf]) -> float32[5, -5], float32[5, inf], float32[0, -1]
# f(float32[inf, 1], float32[2, 0]) -> float32[nan, nan], float32[nan, nan], float32[nan, inf]
# f(float32[-0.0, 6], float32[2, -3]) -> float32[-0.0, 0], float32[0, -0.0], float32[-0.0, -2]
# f(float64[1, -1], float64[0.1, 0.1]) -> float64[0.09999999999999995, -0.09999999999999995], float64[0.09999999999999995, 5.551115123125783e-17], float64[9, -10]
# f(float64[1.7976931348623157e+308, -1.7976931348623157e+308], float64[1.5e-323, 5.992310449541053e+307]) -> float64[1e-323, -5.992310449541052e+307], float64[1e-323, 9.9792015476736e+291], float64[inf, -3]  # CPU only: a denormal
# f(float64[1e+30, 0.49999973], float64[7, -0.9999685]) -> float64[5, 0.49999973], float64[5, -0.49996877000000006], float64[1.4285714285714285e+29, -1]
# f(float64[5, -5], float64[inf, inf]) -> float64[5, -5], float64[5, inf], float64[0, -1]
# f(float64[inf, 1], float64[2, 0]) -> float64[nan, nan], float64[nan, nan], float64[nan, inf]
# f(float64[-0.0, 6], float64[2, -3]) -> float64[-0.0, 0], float64[0, -0.0], float64[-0.0, -2]
