kernel f(start: ... * int32, stop: ... * int32, step: ... * int32) -> ... * int64:
    digits = 0
    for i in range(start, stop, step):  # raises
        digits = digits * 10 + i
    return digits


# f(int32[1, 9, 5, 1, 3], int32[4, 2, 5, 8, 9], int32[1, -3, 1, 3, -1]) -> int64[123, 963, 0, 147, 0]
# f(int32[1], int32[4], int32[0]) -> Value
