kernel f(x: ... * float32) -> (... * int32, ... * int32, ... * int32, ... * int32):
    return bool(x) + bool(x), __math__.isnan(x) + __math__.isnan(x), (__math__.fabs(x) > 1) * 2, bool_(x) + bool_(x)


# f(float32[0, 3, nan]) -> int32[0, 2, 2], int32[0, 0, 2], int32[0, 2, 0], int32[0, 1, 1]
