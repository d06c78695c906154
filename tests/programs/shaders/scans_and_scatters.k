# On a GPU one workgroup shares the shorter of each of these, and many the longer.


kernel running(x: ... * N * int16) -> (... * N * int64, ... * N * int16):
    return cumsum(x), maximum.accumulate(x)


kernel filtered(x: N * int8) -> (N * int8, int64):
    y, count = zeros(N, int8), 0
    for v in x:
        y[count] = v
        count += int(v > 3)
    return y, count


kernel counted(x: N * uint8, first: N * int32) -> (1500 * int64, 256 * int32):
    counts, last = zeros(1500, int64), zeros(256, int32)
    for i, v in enumerate(x):
        counts[70 * int(v & 15)] += first[i]
    last[x] = first
    return counts, last


# running agrees: outer=3 N=700 seed=1
# running agrees: outer=2 N=20001 seed=2
# filtered agrees: N=300 seed=1
# filtered agrees: N=30001 seed=2
# counted agrees: N=300 seed=1
# counted agrees: N=40001 seed=2
