def scale(a, by=2):
    a *= by


def clear(row, start):
    if start >= len(row):
        return
    row[start:] = 0


def push(stack, top, v):
    stack[top] = v
    return top + 1


def swap(a, b):
    for j in range(len(a)):
        a[j], b[j] = b[j], a[j]


def shift(to, source):
    to[...] = source


kernel f(x: inout ... * N * int32, start: int64):
    scale(x, by=3)
    clear(x, start)


# f(int32[1, 2, 3], int64(2)) -> int32[3, 6, 0]
# f(int32[1, 2, 3], int64(5)) -> int32[3, 6, 9]


kernel local(x: N * int64) -> (N * int64, N * int64):
    y = x + 1
    before = y * 10
    top = 0
    for v in x:
        if v > 1:
            top = push(y, top, -v)
    return y, before


# local(int64[1, 2, 3]) -> int64[-2, -3, 4], int64[20, 30, 40]


kernel overlapping(m: inout 2 * N * int64):
    swap(m[0], m[1])
    shift(m[0, 1:], m[0, :-1])


# overlapping(int64[[1, 2, 3], [4, 5, 6]]) -> int64[[4, 4, 5], [1, 2, 3]]


kernel captured(x: N * int64) -> 2 * int64:
    counts = [0] * 2

    def count(v):
        counts[v % 2] += 1

    for v in x:
        count(v)
    return counts


# captured(int64[1, 2, 3]) -> int64[1, 2]
