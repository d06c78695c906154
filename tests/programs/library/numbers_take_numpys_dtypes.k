kernel products(x: N * uint8) -> (N * int64, N * int64, N * int64):
    return dot(x, 2), inner(2, x), multiply.outer(x, 2)


kernel stepped(stop: float64) -> N * int64:
    return arange(0, stop, 1.5, dtype=int64)


# products(uint8[200]) -> int64[400], int64[400], int64[400]
# stepped(5.0) -> int64[0, 1, 2, 3]
