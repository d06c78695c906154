kernel f(x: inout ... * N * int32, y: ... * float32):
    x[0] = y  # error: float32


kernel g(x: inout ... * N * int32, y: float64):
    x /= y  # error: int32
