kernel f(
    a: ... * int8, b: ... * int64, x: ... * float64
) -> (
    ... * int32,
    ... * float32,
    ... * float32,
    ... * complex64,
    ... * uint8,
):
    return a, b, x, x, a > 0


# f(int8[-3, 1], int64[16777217, -1], float64[0.1, 1e300]) -> int32[-3, 1], float32[16777216, -1], float32[0.1, inf], complex64[0.1+0j, inf+0j], uint8[0, 1]
