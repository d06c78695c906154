kernel f(a: uint8, b: int16, h: uint64) -> (3 * int64, uint64, 2 * uint64, 2 * uint64):
    return [a, b, 1] * full(3, b), sum(uint64([h, 1])), full(2, h) ^ [2**63, 2**64 - 1], [h, 0]


# f(uint8(200), int16(1000), uint64(1)) -> int64[200000, 1000000, 1000], uint64(2), uint64[9223372036854775809, 18446744073709551614], uint64[1, 0]
