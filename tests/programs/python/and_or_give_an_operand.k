kernel f(x: ... * float32, d: ... * float32) -> (... * float32, ... * float32):
    return x or d, x and d


kernel g(x: ... * int32) -> ... * int32:
    return x > 0 and 5 or 7


# f(float32[0, 3, nan], float32[5, 5, 5]) -> float32[5.0, 3.0, nan], float32[0.0, 5.0, 5.0]
# g(int32[0, 3]) -> int32[7, 5]
