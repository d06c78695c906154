kernel f(x: ... * float32) -> ... * float32:
    return x & 1  # error: float32


kernel g(a: ... * bool) -> ... * bool:
    return a - a  # error: bool


kernel h(z: ... * complex64) -> ... * complex64:
    return z // 2  # error: complex64


kernel k(a: ... * int64, b: ... * uint64) -> ... * uint64:
    return a & b  # error
