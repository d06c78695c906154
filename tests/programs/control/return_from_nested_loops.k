kernel f(n: ... * int32) -> (... * int64, ... * int64):
    for a in range(10):
        for b in range(a + 1):
            if a * a + b * b == n:
                return a, b
            if b > 3:
                break
    return -1, -1


# f(int32[25, 0, 3, 50, 82]) -> int64[4, 0, -1, 7, 9], int64[3, 0, -1, 1, 1]
