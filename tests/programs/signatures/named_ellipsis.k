kernel f(a: Dims... * int32, b: Dims... * int32) -> Dims... * int32:
    return a + b


# f(int32[[1, 2]], int32[[3, 4]]) -> int32[[4, 6]]
# f(int32[1, 2], int32[1]) -> Shape
