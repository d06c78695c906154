def pair(v):
    return v, v


kernel f(x: ... * int32) -> ... * int32:
    return x, x  # error


kernel g(x: ... * int32) -> ... * int32:
    a, b, c = pair(x)  # error
    return a


kernel h(x: ... * int32) -> (... * int32, ... * int32):
    return pair(x, x)  # error: pair


kernel k(x: ... * float32) -> ... * float32:
    return sqrt(x, x, x)  # error: sqrt
