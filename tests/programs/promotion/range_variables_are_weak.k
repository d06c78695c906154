kernel f(x: ... * float32) -> ... * float64:
    for i in range(1, 4):
        x = x * i + i / 7
    return x


# f(float32[0.1]) -> float64[2.7428572177886963]
