kernel f(x: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return x * pi, x + inf, x + nan


# f(float32[3]) -> float32[9.424778], float32[inf], float32[nan]
