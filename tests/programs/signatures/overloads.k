kernel f(x: ... * N * float32) -> ... * int64:
    return N


kernel f(y: ... * M * int16) -> ... * int8:
    return int8(-M)


# f(int16[[0, 0]]) -> int8[-2]
# f(int8[[0, 0]]) -> int64[2]
# f(int32[[0, 0]]) -> Type: float32
