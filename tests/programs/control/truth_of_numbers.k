kernel f(n: ... * int8, x: ... * float64) -> ... * int32:
    if n:
        return 1
    return 2 if x else 3


# f(int8[-128, 0, 0, 0], float64[0, nan, -0.0, 0.1]) -> int32[1, 2, 3, 2]
