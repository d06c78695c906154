kernel f(x: N * int64) -> int64:
    y = x * 2
    total = 0
    for v in y:
        if v > 0:
            y[-1] = 100
        else:
            y = y + 1
        total += v
    return total


# f(int64[1, 2, 3]) -> int64(106)
# f(int64[0, 2, 3]) -> int64(10)


kernel overlapping(m: 3 * N * int64) -> 3 * N * int64:
    g = m * 1
    for row in g:
        g[:, 2] += row
        g = g + 0
        break
    return g


# overlapping(int64[[1, 2, 3], [4, 5, 6], [7, 8, 9]]) -> int64[[1, 2, 4], [4, 5, 8], [7, 8, 12]]
