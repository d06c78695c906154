OFFSET = 10


def affine(x, /, scale=2, *, shift=OFFSET):
    return x * scale + shift


def total(first, *others):
    for other in others:
        first = first + other
    return first


kernel f(x: ... * int32) -> (... * int32, ... * int32, ... * int32, ... * int32):
    OFFSET = 1
    pair = x, 3
    return affine(x), affine(*pair), affine(x, shift=OFFSET, scale=-1), total(x, *pair, 100)


# f(int32[1, 5]) -> int32[12, 20], int32[13, 25], int32[0, -4], int32[105, 113]
