kernel f(
    x: ... * float32
) -> (
    ... * float32,
    ... * float32,
    ... * float32,
    ... * float32,
    ... * float32,
    ... * float32,
):
    return sin(x), cos(x), tan(x), asin(x), arccos(x), atan(x)


# f(float32[0.5, 100]) ~> float32[0.47942555, -0.50636566], float32[0.87758255, 0.8623189], float32[0.5463025, -0.58721393], float32[0.5235988, nan], float32[1.0471976, nan], float32[0.4636476, 1.5607967]
