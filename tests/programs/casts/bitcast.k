kernel f(x: ... * float32, bits: ... * int64) -> (... * uint32, ... * float64, ... * uint64):
    return bitcast(x, uint32), bitcast(bits, float64), bitcast(bits, uint64)


# f(float32[1, -0.0], int64[4611686018427387904, -4616189618054758400]) -> uint32[1065353216, 2147483648], float64[2, -1], uint64[4611686018427387904, 13830554455654793216]
