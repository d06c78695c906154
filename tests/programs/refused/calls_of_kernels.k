kernel first(x: N * int32) -> int32:
    return x[0]


kernel add_to(a: inout N * int32, b: N * int32):
    a += b


kernel f(x: inout N * int32, m: N * N * int32) -> int32:
    a = first(m)  # error: 1 dimensions
    b = first(float64(x))  # error: no loop
    add_to(x, x[::-1])  # error: overlap
    return 0
