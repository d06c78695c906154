kernel digits(n: int64) -> M * int64:
    found = []
    while n > 0:
        found.append(n % 10)
        n //= 10
    found.reverse()
    return found


kernel ranked(x: N * float32) -> (N * float32, N * float32):
    rising, falling = list(x), list(x)
    same = falling
    rising.sort()
    falling.sort(reverse=True)
    return rising, same


kernel flipped(turns: int64) -> int64:
    items = [1, 2, 3]
    first = items[0]
    for _ in range(turns):
        items.reverse()
    return 10 * first + items[0]


# digits(1230) -> int64[1, 2, 3, 0]
# ranked(float32[2, 3, 1]) -> float32[1, 2, 3], float32[3, 2, 1]
# flipped(3) -> int64(13)
# flipped(2) -> int64(11)
