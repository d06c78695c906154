kernel ratio(a: N * int32, b: N * int32) -> N * float64:
    return divide(a, b, out=full(N, -1.0), where=b != 0)


kernel clamp(x: M * N * float32, keep: N * bool) -> M * N * float32:
    y = copy(x)
    minimum(y, 2, y, where=~keep)
    return y


# ratio(int32[1, 2, 3], int32[2, 0, 4]) -> float64[0.5, -1, 0.75]
# clamp(float32[[1, 5], [6, 7]], bool[False, True]) -> float32[[1, 5], [2, 7]]
