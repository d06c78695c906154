kernel f(x: ... * float32, c: K * float32) -> ... * float32:
    return x + sum(c)


# f(int8[1], float32[1, 2]) -> float32[4]
# f(float32[1], int8[1, 2]) -> Type
