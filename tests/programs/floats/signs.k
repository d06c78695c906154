kernel f(
    x: ... * float32, y: ... * float32
) -> (
    ... * float32,
    ... * float32,
    ... * float32,
    ... * float32,
    ... * bool,
):
    return abs(x), -x, sign(x), copysign(x, y), signbit(y)


# f(float32[-2, 0, inf, nan], float32[0, -0.0, -1, 1]) -> float32[2, 0, inf, nan], float32[2, -0.0, -inf, nan], float32[-1, 0, 1, nan], float32[2, -0.0, -inf, nan], bool[False, True, True, False]
