kernel least(x: N * float32) -> float64:
    best = 1e308
    for v in x:
        if v > 0:
            best = __builtins__.min(best, v)
    return best


kernel floored(x: ... * float32) -> ... * bool:
    return (x if x > 0 else 1e-60) > 0


# least(float32[-1]) -> float64(1e+308)
# least(float32[-1, 3, 2]) -> float64(2.0)
# floored(float32[0, 1]) -> bool[True, True]
