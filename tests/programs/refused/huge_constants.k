kernel f(x: ... * int32) -> ... * int32:
    return x + 9**9**9 % 7  # error: limit


kernel g(x: ... * int32) -> ... * int32:
    return x + (1 << 10**12) % 7  # error: limit
