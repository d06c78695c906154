kernel f(x: ... * int32, y: ... * float64) -> (... * float64, ... * float64):
    return rint(x) * rint(x), rint(y)


# f(int32[65536], float64[2.5]) -> float64[4294967296], float64[2]
