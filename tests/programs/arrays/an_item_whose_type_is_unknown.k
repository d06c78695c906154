kernel f(x: uint8, k: int32) -> int64:
    return [x, 100][k] << 4  # error: depends on which


kernel g(x: uint8, k: int32) -> int64:
    items = [x, x]
    items[0] = 0
    return items[k] - 1  # error: depends on which


kernel h(n: int64) -> float64:
    return [n, 0.5][0]  # error: different types
