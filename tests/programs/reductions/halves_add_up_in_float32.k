kernel f(x: ... * N * float16) -> ... * float16:
    return sum(x)


# f(float16[2048, 1, 1, 1, 1]) -> float16(2052)
