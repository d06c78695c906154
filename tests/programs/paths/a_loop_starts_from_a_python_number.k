kernel largest(x: N * uint8) -> int64:
    best = -1
    for v in x:
        if v > best:
            best = v
    return best


kernel least(x: N * int64) -> int64:
    best = inf
    for v in x:
        if v < best:
            best = v
    return int(best)  # raises


kernel least_word(x: N * uint64) -> uint64:
    lo = iinfo(uint64).max
    for v in x:
        lo = __builtins__.min(lo, v)
    return lo


kernel fnv(x: N * uint64) -> uint64:
    h = 14695981039346656037
    for word in x:
        h = (h ^ word) * 1099511628211
    return h


kernel mean_of(x: N * int64) -> int64:
    s = 0
    for v in x:
        s += v
    return s // N  # raises


# largest(uint8[3, 200, 9]) -> int64(200)
# largest(uint8[]) -> int64(-1)
# least(int64[9007199254740995, 9007199254740993]) -> int64(9007199254740993)
# least(int64[]) -> Overflow
# least_word(uint64[9223372036854775813, 77]) -> uint64(77)
# least_word(uint64[]) -> uint64(18446744073709551615)
# fnv(uint64[9223372036854775813, 77]) -> uint64(9809217154000398711)
# mean_of(int64[3, 4]) -> int64(3)
# mean_of(int64[]) -> Value: divided by zero
