kernel f(a: ... * N * uint8, b: ... * N * int8) -> (... * uint64, ... * int64, ... * int64, ... * int64):
    return sum(a), sum(b), sum(b < 0), prod(b)


# f(uint8[255, 255, 255], int8[-128, -128, 3]) -> uint64(765), int64(-253), int64(2), int64(49152)
