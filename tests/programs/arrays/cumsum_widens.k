kernel f(x: ... * N * int8) -> ... * N * int64:
    return cumsum(x)


# f(int8[100, 100, -128, 100]) -> int64[100, 200, 72, 172]
