kernel f(n: ... * int64, y: ... * float64, x: ... * float32) -> (... * float64, ... * float64):
    return x * int(n), x * float(y)


# f(int64[3], float64[0.3], float32[0.1]) -> float64[0.30000001192092896], float64[0.030000001192092896]
