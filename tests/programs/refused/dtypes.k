kernel a(x: ... * float33) -> ... * int8:  # error: did you mean `float32`
    return 0


kernel b(x: ... * double) -> ... * int8:  # error: write `float64`
    return 0


kernel c(x: ... * f32) -> ... * int8:  # error: write `float32`
    return 0


kernel d(x: ... * int) -> ... * int8:  # error: kernel d[T: int]
    return 0


kernel e(x: ... * T) -> ... * int8:  # error: declare it
    return 0


kernel f[T: flaot](x: ... * T) -> ... * int8:  # error: did you mean `float`
    return 0
