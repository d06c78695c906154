kernel f(a: ... * N * int32, b: ... * N * int32) -> ... * N * int32:
    return a if a[0] > b[0] else b[::-1]


# f(int32[[1, 2], [9, 8]], int32[5, 6]) -> int32[[6, 5], [9, 8]]
