kernel f(x: ... * float64) -> (... * float16, ... * bfloat16):
    return x, x


# f(float64[2049.0000001, 257.0000001]) -> float16[2050, 257], bfloat16[2048, 258]
