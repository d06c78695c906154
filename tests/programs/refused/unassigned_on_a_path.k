kernel f(x: ... * int32) -> ... * int32:
    if x > 0:
        y = x
    return y  # error: `y`


kernel g(n: ... * int32) -> ... * int32:
    while n > 0:
        last = n
        n -= 1
    return last  # error: `last`
