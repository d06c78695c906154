kernel f(x: ... * float32) -> (... * float32, ... * bool):
    if isnan(x): return 0, False
    if x > 1:
        if x > 10:
            return 10, True
        x = x * 2
    return x, True

# f(float32[nan, 0.5, 2, 11]) -> float32[0, 0.5, 4, 10], bool[False, True, True, True]
