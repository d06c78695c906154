kernel f(x: inout ... * N * int32, y: ... * complex64):
    x[0] = y  # error: take its `.real` part


kernel g(x: inout ... * N * int32, y: float64):
    x /= y  # error: int32
