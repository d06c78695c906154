kernel reverse(x: N * uint8) -> N * uint8:
    return x[::-1] + 1


kernel swap(x: ... * 3 * uint8) -> ... * 3 * uint8:
    return [x[2], x[0] + x[1], x[1]]


kernel narrow(x: ... * int16) -> ... * int8:
    return int8(x >> 3)


# reverse agrees: N=200 seed=1
# swap agrees: outer=200 seed=1
# narrow agrees: outer=200 seed=1
