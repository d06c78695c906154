def mix(h):
    return h * 0x9E3779B97F4A7C15


kernel masked(x: ... * int64, n: ... * int32) -> (... * uint32, ... * uint16, ... * int64, ... * int64):
    h = mix(mix(int(x)))
    return h & 0xFFFFFFFF, (h >> 40) % 65536, h // 65536 % 32768, h & (int(n) - 1)  # raises


kernel too_high(x: ... * int64) -> ... * int64:
    return (mix(int(x)) >> 40) & 0xFFFFFFFF  # raises


kernel masked_at_the_end(x: N * uint8) -> uint32:
    h = 5381
    for v in x:
        h = h * 1099511628211 + int(v)
    return h & 0xFFFFFFFF


# masked(int64[30, -7], int32[1024, 1]) -> uint32[746226606, 1543867377], uint16[64842, 8900], int64[11386, 23557], int64[942, 0]
# masked(int64[30], int32[0]) -> Overflow
# too_high(int64[30]) -> Overflow
# masked_at_the_end(uint8[1, 2, 3, 4, 255]) -> uint32(1448451612)
