kernel f(m: ... * R * C * int32) -> ... * C * int32:
    total = zeros(C, int32)
    for row in m:
        total = total * 10 + row
    return total


# f(int32[[1, 2], [3, 4], [5, 6]]) -> int32[135, 246]
