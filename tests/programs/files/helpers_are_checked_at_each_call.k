def twice(v):
    """A helper may have a docstring too."""
    return v + v


kernel f(a: ... * int8, x: ... * N * float32) -> (... * int8, ... * N * float32, ... * int64):
    return twice(a), twice(x), twice(21)


# f(int8[100], float32[[0.5, 2]]) -> int8[-56], float32[[1, 4]], int64[42]
