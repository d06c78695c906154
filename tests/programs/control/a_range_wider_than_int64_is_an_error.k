kernel f(start: ... * int64, stop: ... * int64, step: ... * int64) -> ... * int64:
    return sum(1 for i in range(start, stop, step))  # raises


# f(int64[-9000000000000000000], int64[9000000000000000000], int64[4000000000000000000]) -> Value: too far apart
# f(int64[1], int64[-9223372036854775808], int64[1]) -> Value: too far apart
# f(int64[0, 1], int64[-9223372036854775808, 9223372036854775807], int64[1, 4611686018427387904]) -> int64[0, 2]
# f(int64[5, 0], int64[0, 5], int64[-9223372036854775808, -9223372036854775808]) -> int64[1, 0]
