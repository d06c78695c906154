kernel f(n: ... * int32) -> ... * int64:
    total = 0
    for i in range(20):
        if i % 3 == 0:
            continue
        if i > n:
            break
        total += i
    return total


# f(int32[0, 4, 10, 100]) -> int64[0, 7, 37, 127]
