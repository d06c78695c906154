kernel f(a: ... * int32, b: ... * int32) -> ... * int32:
    return a * 10 + b


# f(int32[[1], [2]], int32[3, 4, 5]) -> int32[[13, 14, 15], [23, 24, 25]]
# f(int32(1), int32(2)) -> int32(12)
# f(int32[], int32[1]) -> int32[]
# f(int32[1, 2], int32[1, 2, 3]) -> Shape
