# Results that a float holds exactly come out exactly.


kernel power[T: float](x: ... * T, y: ... * T) -> ... * T:
    return x**y


# power(float32[2, 10, 3, -7, 9, 1.5], float32[10, 2, 15, 3, 0.5, 4]) -> float32[1024, 100, 1.4348907e+07, -343, 3, 5.0625]
# power(float32[10, 2, 2, 2, 0.1], float32[10, -149, 127, 128, 1]) -> float32[1e+10, 1e-45, 1.7014118e+38, inf, 0.1]
# power(float64[2, 10, 3, -7, 9, 1.5], float64[10, 2, 15, 3, 0.5, 4]) -> float64[1024, 100, 14348907, -343, 3, 5.0625]
# power(float64[10, 2, 2, 2, 0.1], float64[10, -1074, 1023, 1024, 1]) -> float64[10000000000, 5e-324, 8.98846567431158e+307, inf, 0.1]


kernel factorial[T: float](x: ... * T) -> ... * T:
    return gamma(x)


# factorial(float32[1, 2, 5, 11, 14]) -> float32[1, 1, 24, 3.6288e+06, 6.227021e+09]
# factorial(float64[1, 2, 5, 11, 14, 20, 23]) -> float64[1, 1, 24, 3628800, 6227020800, 1.21645100408832e+17, 1.1240007277776077e+21]


kernel inverses[T: float](x: ... * T) -> (... * T, ... * T, ... * T):
    return cbrt(x * x * x), log2(exp2(2 * x)) / 2, copysign(hypot(3 * x, 4 * x) / 5, x)


# inverses(float32[1, 3, 10, -2, 0.5]) -> float32[1, 3, 10, -2, 0.5], float32[1, 3, 10, -2, 0.5], float32[1, 3, 10, -2, 0.5]
# inverses(float64[1, 3, 10, -2, 0.5]) -> float64[1, 3, 10, -2, 0.5], float64[1, 3, 10, -2, 0.5], float64[1, 3, 10, -2, 0.5]


kernel peaks[T: float](x: ... * T) -> (... * T, ... * T, ... * T, ... * T, ... * T):
    return cos(x), sin(x + pi / 2), cos(x + pi), exp(x), cosh(x)


# peaks(float32[0]) -> float32[1], float32[1], float32[-1], float32[1], float32[1]
# peaks(float64[0]) -> float64[1], float64[1], float64[-1], float64[1], float64[1]
