kernel f(x: N * uint8) -> float64:
    s = 0
    for v in x:
        s += v  # warning: may wrap
    return s / N


kernel g(x: N * int8, y: N * int8) -> int32:
    return dot(x, y)  # warning: may wrap


kernel h(x: N * uint8, y: N * uint8) -> uint64:
    return sum(abs(x - y))  # warning: may wrap


kernel widened(x: N * int8, y: N * int8) -> int32:
    return dot(int32(x), y)


# f(uint8[200, 200]) -> float64(72)
# widened(int8[100], int8[100]) -> int32(10000)
