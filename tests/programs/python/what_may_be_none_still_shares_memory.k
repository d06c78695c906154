kernel shared(x: N * int32, c: bool) -> int32:
    a, b = None, zeros(N, int32)
    if c:
        b = copy(x)
        a = b
    b[0] = 9
    return a[0]  # error: written through another name


kernel twice(x: N * int32, c: bool) -> int32:
    a, b = None, copy(x)
    if c:
        a = b[::-1]
    b[:] = kept = a  # error: written through another name
    return kept[0]
