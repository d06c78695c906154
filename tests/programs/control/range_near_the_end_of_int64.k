kernel f(start: ... * int64) -> ... * int64:
    count = 0
    for i in range(start, 9223372036854775807, 4):
        count += 1
    return count


# f(int64[9223372036854775800, 9223372036854775806]) -> int64[2, 1]
