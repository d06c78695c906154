def affine(x, /, scale=2, *, shift=0):
    return x * scale + shift


def count(seen=zeros(1, int32)):
    seen[0] += 1
    return seen[0]


kernel f(x: ... * int32) -> ... * int32:
    a = affine(x, 1, 2)  # error: at most 2 arguments
    b = affine(x, 1, scale=2)  # error: given twice
    c = affine(x, shfit=2)  # error: did you mean `shift`
    d = affine(scale=2)  # error: no argument for `x`
    e = count()  # error: constant
    return x
