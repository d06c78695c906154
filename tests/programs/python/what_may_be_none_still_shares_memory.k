kernel shared(x: N * int32, c: bool) -> int32:
    a, b = None, zeros(N, int32)
    if c:
        b = copy(x)
        a = b
    b[0] = 9
    return a[0]  # error: written through another name
