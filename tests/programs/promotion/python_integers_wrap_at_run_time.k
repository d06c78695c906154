kernel f(n: ... * int64) -> ... * int64:
    return int(n) * 4 + 1

# f(int64[4611686018427387904, 2]) -> int64[1, 9]
