kernel f(x: M * K * uint8, w: K * N * int8) -> M * N * int32:
    return (int32(x) - 128) @ int32(w)  # plan: paired; tiles


# f(uint8[[0, 255, 129]], int8[[-128], [127], [5]]) -> int32[[32518]]
# f agrees: M=13 K=41 N=35 seed=1
# f agrees: M=7 K=530 N=17 seed=2


kernel extremes(x: M * K * int16, w: N * K * int16) -> M * N * int32:
    return int32(x | -32768 if K > 2 else x & 0 | -32768) @ int32(w & 0 | -32768).T


# extremes agrees: M=9 K=2 N=40 seed=1
# extremes agrees: M=20 K=31 N=40 seed=1
