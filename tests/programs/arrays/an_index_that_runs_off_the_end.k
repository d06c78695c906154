kernel f(x: ... * N * int32, n: int64) -> ... * int32:
    total = int32(0)
    for i in range(n):
        total += x[i + 1]  # raises
    return total


# f(int32[[1, 2, 3]], 2) -> int32[5]
# f(int32[[1, 2, 3]], 3) -> Index
