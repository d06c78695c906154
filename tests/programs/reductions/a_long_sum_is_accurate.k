# One by one, this sum would stop growing at 2**24.
kernel f(big: float32, n: int64) -> bool:
    total = sum(big if i == 0 else float32(1) for i in range(n + 1))
    return abs(total - big - float32(n)) <= n // 100


# f(16777216.0, 20000) -> bool(True)
