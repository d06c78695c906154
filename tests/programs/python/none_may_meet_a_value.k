def first_above(x, limit):
    for i, v in enumerate(x):
        if v > limit:
            return i, v
    return None


def or_zero(v):
    return 0 if v is None else v


kernel least(x: ... * N * int32) -> ... * int32:
    best = None
    for v in x:
        if best is None or v < best:
            best = v
    return best  # raises


kernel runs(x: ... * N * int8) -> (... * int64, ... * int8, ... * int8):
    count, last, before = 0, None, None
    for v in x:
        if v != last:
            count += 1
            before, last = last, v
    return count, or_zero(before), last or 7


kernel found(x: ... * N * float32) -> (... * int64, ... * float32):
    hit = first_above(x, 1)
    if not hit:
        return -1, 0
    i, v = hit
    return i, v


kernel steps(x: N * float32) -> float32:
    last, total = None, float32(0)
    for i in range(N):
        if i > 0:
            total = max(total, x[i] - last)
        last = x[i]
    return total


kernel rows(m: M * N * int32) -> N * int32:
    total = None
    for row in m:
        if total is None:
            total = copy(row)
        else:
            total += row
    return total


# least(int32[[3, -2, 5], [1, 1, 4]]) -> int32[-2, 1]
# least(int32[]) -> Value: a kernel cannot return `None`
# runs(int8[[1, 1, 2, 2, 1], [0, 0, 0, 0, 0]]) -> int64[3, 1], int8[2, 0], int8[1, 7]
# found(float32[[0, 2, 3], [0, 1, 0]]) -> int64[1, -1], float32[2, 0]
# steps(float32[1, 4, 2, 3]) -> float32(3)
# rows(int32[[1, 2], [3, 4], [5, 6]]) -> int32[9, 12]
