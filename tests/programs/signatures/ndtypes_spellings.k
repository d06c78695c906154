kernel f(x: var... * var * ?int32, y: ... * var * int32) -> var... * ?int64:
    return sum(x * y) + len(x)


# f(int32[[1, 2]], int32[3, 4]) -> int64[13]
# f(int32[[1, 2]], int32[3]) -> Shape
