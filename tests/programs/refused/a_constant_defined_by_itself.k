A = A + 1  # error: `A`


kernel f(x: ... * int32) -> ... * int32:
    return x + A
