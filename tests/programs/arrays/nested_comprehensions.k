kernel f(x: ... * N * int32) -> ... * N * N * int32:
    return [[a - b for b in x] for a in x]


# f(int32[1, 10, 100]) -> int32[[0, -9, -99], [9, 0, -90], [99, 90, 0]]
