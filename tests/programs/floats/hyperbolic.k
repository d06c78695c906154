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
    return sinh(x), cosh(x), tanh(x), arcsinh(x), acosh(x), atanh(x)


# f(float32[0.5, 45]) ~> float32[0.5210953, 1.7467135e+19], float32[1.1276261, 1.7467136e+19], float32[0.4621172, 1], float32[0.4812118, 4.4999332], float32[nan, 4.4996862], float32[0.54930615, nan]
