# The last vector may repeat iterations only where that changes nothing.
kernel differences(x: ... * N * int32) -> ... * (N - 1) * int32:
    return x[1:] - x[:-1]


kernel bump(x: inout ... * N * int32):
    x[:] = x + 1


kernel running(x: ... * N * float32) -> ... * N * float32:
    y = empty(N, float32)
    total = float64(0)
    for i in range(N):
        total = 0.5 * total + float64(x[i])
        y[i] = float32(total)
    return y


# differences(int32[0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121]) -> int32[1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21]
# differences(int32[0, 1, 4, 9]) -> int32[1, 3, 5]
# differences agrees: outer=3 N=46 seed=1
# bump(int32[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]) -> int32[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
# running agrees: outer=37 N=11 seed=2
