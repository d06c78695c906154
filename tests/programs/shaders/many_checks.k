# A driver may nest what follows each failing exit, and lavapipe ignores branches that are over 80 deep.


kernel f(x: N * int32) -> int32:
    for k in tuple(range(100)):
        assert N != k + 1000
    t = int32(0)
    if x[0] == 0:
        for v in x:
            t = t * 3 + v
    return t


# f(int32[0, 1, 2]) -> int32(5)
# f(int32[1, 1, 2]) -> int32(0)
