kernel f(a: inout ... * N * int32, b: inout ... * N * int32, c: inout ... * N * int32):
    a[1:] = a[:-1]
    b[...] = b[::-1]
    c -= c[0]


# f(int32[1, 2, 3, 4, 5], int32[1, 2, 3, 4, 5], int32[1, 2, 3, 4, 5]) -> int32[1, 1, 2, 3, 4], int32[5, 4, 3, 2, 1], int32[0, 1, 2, 3, 4]
