kernel wrapped[T: uint8 | int32](a: ... * T, b: ... * T) -> ... * T:
    return a + b


kernel steps(x: ... * N * int64) -> ... * (N - 1) * int64:  # raises
    return x[1:] - x[:-1]


kernel ends(x: ... * N * int64, fill: int64) -> (... * int64, ... * 2 * int64):
    return x[0] + N, fill


kernel push(stack: inout N * int64, v: int64):
    stack[1:] = stack[:-1]
    stack[0] = v


kernel dtypes(x: N * uint8, y: int16) -> (N * uint8, int32):
    return wrapped(x, 200), wrapped(b=y, a=x[0])


# dtypes(uint8[100, 1], int16(200)) -> uint8[44, 201], int32(300)


kernel rows(m: M * N * int64) -> (M * (N - 1) * int64, M * int64, M * 2 * int64):
    firsts, filled = ends(m, 7)
    return steps(m), firsts, filled


# rows(int64[[1, 2, 4], [5, 0, 0]]) -> int64[[1, 2], [-5, 0]], int64[4, 8], int64[[7, 7], [7, 7]]


kernel too_short(x: N * int64) -> int64:
    return sum(steps(x))


# too_short(int64[]) -> Shape: negative


kernel pushed(x: N * int64) -> N * int64:
    y = copy(x)
    push(y, 9)
    return y


# pushed(int64[1, 2, 3]) -> int64[9, 1, 2]
