kernel scaled(x: N * int32, k: int64) -> int32:
    return x[int(k) * 4]  # raises


kernel next(x: N * int32, k: int64) -> int32:
    return x[int(k) + 1]  # raises


kernel strided(x: N * int32, k: int64) -> 5 * int32:
    y = zeros(5, int32)
    for i in range(N):
        y[i] = x[i * int(k) % N]  # raises
    return y


# scaled(int32[5, 6, 7, 8, 9], int64(1)) -> int32(9)
# scaled(int32[5], int64(4611686018427387904)) -> Overflow
# next(int32[5, 6], int64(0)) -> int32(6)
# next(int32[5, 6], int64(9223372036854775807)) -> Index
# strided(int32[5, 6, 7, 8, 9], int64(2305843009213693951)) -> int32[5, 6, 7, 8, 9]
# strided(int32[5, 6, 7, 8, 9], int64(2305843009213693952)) -> Overflow
