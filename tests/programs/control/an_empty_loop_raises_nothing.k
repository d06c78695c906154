kernel f(x: ... * N * int32, n: ... * int32) -> ... * int32:
    total = int32(0)
    for i in range(n):
        total += x[5]
    return total


# f(int32[[1, 2]], int32[0]) -> int32[0]
