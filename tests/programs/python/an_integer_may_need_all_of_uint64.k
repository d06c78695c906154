MASK = 2**64 - 1


kernel splitmix(seed: ... * int64, m: ... * int64) -> (... * uint64, ... * int64):
    z = (int(seed) + 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
    return z ^ (z >> 31), z % int(m)  # raises


kernel fnv(x: N * uint8) -> uint64:
    h = 14695981039346656037
    for v in x:
        h = ((h ^ int(v)) * 1099511628211) & MASK
    return h


kernel large(a: ... * uint64, b: ... * uint64) -> (... * int64, ... * int64, ... * bool):
    return int(a) % 10, int(a) - int(b), int(a) > -1  # raises


kernel words(a: ... * uint32, b: ... * uint32) -> ... * uint32:
    return int(a) * int(b) % 4294967291


# splitmix(int64[0, -1, 12345], int64[10, 1000003, 9223372036854775807]) -> uint64[16294208416658607535, 16490336266968443936, 2454886589211414944], int64[4, 835247, 2454886590354429201]
# fnv(uint8[104, 105, 33]) -> uint64(3707435669296448385)
# large(uint64[9223372036854775813, 3, 18446744073709551615], uint64[9223372036854775820, 5, 9223372036854775808]) -> int64[3, 3, 5], int64[-7, -2, 9223372036854775807], bool[True, True, True]
# large(uint64[18446744073709551615], uint64[0]) -> Overflow
# words(uint32[4294967295, 7], uint32[4294967294, 9]) -> uint32[12, 63]
