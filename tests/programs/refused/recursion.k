def down(n):
    return 0 if n == 0 else down(n - 1)  # error: down


kernel f(x: ... * int32) -> ... * int32:
    return down(x)
