kernel f(count: inout ... * int32, total: inout ... * N * float32, x: ... * N * float32) -> ... * float32:
    count += 1
    total += x
    return total[0]


# f(int32[0, 5], float32[[1, 2], [3, 4]], float32[10, 20]) -> float32[11, 13], int32[1, 6], float32[[11, 22], [13, 24]]
