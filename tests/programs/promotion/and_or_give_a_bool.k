kernel f(a: ... * int32, x: ... * float32) -> (... * int32, ... * int32):
    return a and x, a or x  # warning: give a bool

# f(int32[5, 5, 0, 0], float32[2, 0, nan, -0.0]) -> int32[1, 0, 0, 0], int32[1, 1, 1, 0]
