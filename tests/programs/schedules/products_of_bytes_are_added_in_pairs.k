kernel f(x: N * int8, y: N * uint8) -> (int32, int64):
    return dot(int32(x), int32(y)), int64(sum(x))


kernel edges(x: 64 * int16) -> int32:
    return dot(int32(x), int32(x))


# f(int8[-128, 127], uint8[255, 127]) -> int32(-16511), int64(-1)
# f agrees: N=151 seed=1
# edges agrees: seed=3
