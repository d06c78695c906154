kernel f[T: float](x: ... * T) -> ... * T:
    return x


kernel f(x: ... * float32) -> ... * float64:  # error: two overloads of `f` take (float32)
    return x


kernel f(x: ... * N * int8) -> ... * int8:  # error: more than their dtypes
    return x[0]
