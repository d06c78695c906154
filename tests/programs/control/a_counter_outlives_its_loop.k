kernel f(x: ... * float32) -> ... * int64:
    count = 0
    while True:
        count += 1
        if count * count > x:
            break
    return count


# f(float32[0, 10, 99, 1]) -> int64[1, 4, 10, 2]
