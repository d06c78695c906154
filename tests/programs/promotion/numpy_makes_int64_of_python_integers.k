kernel f(x: ... * uint8, n: ... * int32) -> (... * int64, ... * int64, ... * int64):
    return x - where(x > 100, 10, 20), x * maximum(int(n), 1), x * add(int(n), 1)


kernel listed(x: 3 * int32) -> 3 * int64:
    return x * [3600, 60, 1]


kernel beside_float32(x: ... * float32) -> ... * float32:
    return x * where(x > 0, 2, -3)


# f(uint8[1, 200], int32[300, 0]) -> int64[-19, 190], int64[300, 200], int64[301, 200]
# listed(int32[1000000, 1, 1]) -> int64[3600000000, 60, 1]
# beside_float32(float32[1.5, -1]) -> float32[3.0, 3.0]
