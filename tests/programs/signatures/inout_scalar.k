kernel f(x: inout ... * float32, y: ... * float32):
    if y > 0:
        x[...] = x + y


# f(float32[1, 2, 3], float32[10, -1, 30]) -> float32[11, 2, 33]
# f(float32[1], float32[1, 2]) -> Shape
# f(int8[1], float32[1]) -> Type
