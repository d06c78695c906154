kernel f(a: ... * int8, b: ... * uint8) -> (... * uint32, ... * int64, ... * int16, ... * float32, ... * float64):
    return uint32(a), int64(a), int16(b), float32(a), float64(b)


# f(int8[-128, 127], uint8[255, 128]) -> uint32[4294967168, 127], int64[-128, 127], int16[255, 128], float32[-128, 127], float64[255, 128]
