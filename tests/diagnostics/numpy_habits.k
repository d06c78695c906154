kernel middle(x: N * float32) -> float32:
    return median(x)

kernel columns(x: M * N * float32) -> M * N * float32:
    return sort(x, axis=0)

kernel in_place(x: inout N * float32):
    x.sort()

kernel three(a: int32, b: int32, c: int32) -> 3 * int32:
    return sort((a, b, c))
