kernel a[T: float](x: ... * int8) -> ... * int8:  # error: no parameter
    return 0


kernel b[T: float](x: ... * int8) -> ... * T:  # error: only in results
    return 0


kernel c[T: float, T: int](x: ... * T) -> ... * T:  # error: declared twice
    return 0


kernel d[float: int](x: ... * float) -> ... * int8:  # error: name of a dtype
    return 0


kernel e[T: float](T: ... * T) -> ... * int8:  # error: name of a parameter
    return 0


kernel f[A: number, B: number, C: number](a: A, b: B, c: C) -> int8:  # error: limit of 1024 loops
    return 0
