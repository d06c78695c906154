kernel f(m: ... * R * C * int32) -> (... * C * int64, ... * R * int32, ... * R * int64, ... * C * float64, ... * int64):
    return sum(m, axis=0), max(m, axis=1), argmin(m, axis=-1), mean(m, axis=0), argmax(m)


# f(int32[[1, 2, 3], [6, 9, 4]]) -> int64[7, 11, 7], int32[3, 9], int64[0, 2], float64[3.5, 5.5, 3.5], int64(4)
