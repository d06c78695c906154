kernel f(n: ... * int32) -> ... * int32:
    steps = int32(0)
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


# f(int32[1, 2, 27, 6, 97]) -> int32[0, 1, 111, 8, 118]
