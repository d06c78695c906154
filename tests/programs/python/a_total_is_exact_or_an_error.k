kernel f(x: N * int32, start: int64) -> int64:
    total = int(start)
    for v in x:
        total += int(v)
    return total  # raises


# f(int32[2147483647, 2147483647, -5], int64(0)) -> int64(4294967289)
# f(int32[1, 2], int64(9223372036854775804)) -> int64(9223372036854775807)
# f(int32[1, 3], int64(9223372036854775804)) -> Overflow
