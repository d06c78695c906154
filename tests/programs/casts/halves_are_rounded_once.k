kernel f[T: half](a: ... * T, b: ... * T) -> ... * T:
    return a + b + b


# f(float16[2048, 65504], float16[1, 8]) -> float16[2050, inf]
# f(bfloat16[256], bfloat16[1]) -> bfloat16[258]
