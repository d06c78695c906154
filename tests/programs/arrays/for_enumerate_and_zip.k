kernel f(a: ... * N * int32, b: ... * N * int32) -> ... * int32:
    total = int32(0)
    for v in a:
        total = total * 2 + v
    for i, (u, v) in enumerate(zip(a, b[::-1])):
        total += i * u * v
    return total


# f(int32[[1, 2, 3], [0, 0, 1]], int32[5, 6, 7]) -> int32[53, 11]
