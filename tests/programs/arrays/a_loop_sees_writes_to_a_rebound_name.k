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
