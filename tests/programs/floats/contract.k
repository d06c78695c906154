@contract
kernel f(a: ... * float32, b: ... * float32, c: ... * float32) -> ... * float32:
    return a * b + c


# f(float32[2, 0.5], float32[3, 8], float32[1, -1]) -> float32[7, 3]
