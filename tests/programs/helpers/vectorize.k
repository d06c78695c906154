@vectorize
def order(a, b):
    return (a, b) if a < b else (b, a)


@vectorize
def centred(x):
    return x - x[0]


kernel f(x: N * int32) -> (N * int32, N * int32):
    low, high = order(x, 2)
    return centred(low), high


# f(int32[1, 5]) -> int32[0, 1], int32[2, 5]


kernel indexed(i: int64) -> int64:
    return (10, 20, 30)[i]


# indexed(int64(2)) -> int64(30)
