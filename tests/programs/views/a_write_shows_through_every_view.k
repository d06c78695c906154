kernel later_view(x: ... * N * int32) -> ... * int32:
    y = copy(x)
    view = y[1:]
    y[1] = 0
    return view[0]


# later_view(int32[1, 2]) -> int32(0)


kernel rows(x: M * N * int64) -> M * N * int64:
    y = x + 1
    for row in y:
        row *= 2
    for i in range(M):
        row = y[i]
        row[0] = -i
    column = y.T[-1]
    column += 100
    return y


# rows(int64[[1, 2], [3, 4]]) -> int64[[0, 106], [-1, 110]]


kernel iterated(x: N * int64) -> int64:
    y = x * 2
    later = y[1:]
    total = 0
    for i, v in enumerate(y[:-1]):
        later[i] += v
        total += v
    return total


# iterated(int64[1, 2, 3, 4]) -> int64(20)


kernel in_one_statement(x: N * int64, out: inout N * int64):
    y = x + 1
    other = y
    other[...], out[...] = 0, y


# in_one_statement(int64[1, 2], int64[5, 5]) -> int64[0, 0]


def tail(a):
    return a[1:]


kernel through_a_helper(x: inout N * int64) -> N * int64:
    before = x + 0
    rest = tail(x)
    rest[...] = x[:-1]
    return before + x


# through_a_helper(int64[1, 2, 3]) -> int64[2, 3, 5], int64[1, 1, 2]


kernel each_of_a_tuple(a: inout N * int64, b: inout N * int32):
    for array in (a, b):
        array[0] = 7


# each_of_a_tuple(int64[1, 2], int32[3, 4]) -> int64[7, 2], int32[7, 4]


kernel rows_of_a_list(n: int64) -> int64:
    table = [[0] * 3 for i in range(2)]
    row = table[1]
    row[n] = 1000
    return table[1][2]


# rows_of_a_list(int64(2)) -> int64(1000)


kernel same_dtype(x: N * int32) -> N * int32:
    y = copy(x)
    z = int32(y)
    z[0] = 9
    return y


# same_dtype(int32[1, 2]) -> int32[9, 2]
