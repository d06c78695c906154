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


kernel segments(x: N * uint8) -> N * 4 * uint8:
    y, count = zeros((N, 4), uint8), 0
    for v in x:
        y[count, v & 3] = v
        count += int(v & 12 == 0)
    return y


# Each row's counts are read, or updated in another way, before all rows are done.
kernel counted_and_read(x: M * N * uint8) -> (M * 4 * int32, M * int32):
    counts, zeros_seen = zeros((M, 4), int32), zeros(M, int32)
    for i in range(M):
        for j in range(N):
            counts[i, x[i, j] & 3] += 1
        zeros_seen[i] = counts[i, 0]
    return counts, zeros_seen


kernel counted_and_flipped(x: M * N * uint8) -> M * 4 * int32:
    counts = ones((M, 4), int32)
    for i in range(M):
        for j in range(N):
            counts[i, x[i, j] & 3] += 1
        for j in range(N):
            counts[i, x[i, j] & 3] ^= 1
    return counts


# running agrees: outer=3 N=700 seed=1
# running agrees: outer=2 N=20001 seed=2
# filtered agrees: N=300 seed=1
# filtered agrees: N=30001 seed=2
# counted agrees: N=300 seed=1
# counted agrees: N=40001 seed=2
# segments agrees: N=300 seed=1
# counted_and_read agrees: M=40 N=5 seed=1
# counted_and_flipped agrees: M=40 N=5 seed=1
