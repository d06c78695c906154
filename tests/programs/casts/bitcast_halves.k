kernel f(bits: ... * uint16, x: ... * float32) -> (... * float32, ... * uint16):
    return bitcast(bits, float16), bitcast(float16(x), uint16)


# f(uint16[15360, 1, 64512], float32[1, 65520, 1e-7]) -> float32[1, 5.9604645e-08, -inf], uint16[15360, 31744, 2]
