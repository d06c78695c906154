# On a GPU these updates have no atomic, and are gathered in integers.

import numpy as np


kernel weighed[T: float32 | float64](at: N * int32, w: N * T, bins: inout K * T):
    np.add.at(bins, at, w)  # raises


# weighed(int32[0, 2, 0, -1], float32[1.5, 1e-30, -0.25, 2e-30], float32[1, 7, 0]) -> float32[2.25, 7, 3e-30]
# weighed(int32[0, 0, 1, 1], float32[1e38, 2e38, 3e38, 3e38], float32[0, 0]) ~> float32[3e38, inf]
# weighed(int32[0, 0, 1, 1, 2, 3], float32[inf, 1, inf, -inf, -inf, nan], float32[0, 0, 1, 1]) -> float32[inf, nan, -inf, nan]
# weighed(int32[0, 0, 1, 1], float64[1, 1e-15, 1e300, -1e299], float64[0, 0]) ~> float64[1.000000000000001, 9e299]
# weighed(int32[0, 0, 1, 1, 2], float64[inf, 1, inf, -inf, nan], float64[0, 0, 1]) -> float64[inf, nan, nan]
# weighed(int32[3], float32[1], float32[0]) -> Index


kernel extremes[T: float32 | float64 | int8 | uint32 | int64](
    at: N * uint8, x: N * T, low: inout K * T, high: inout K * T
):
    for i in range(N):
        low[at[i] % K] = minimum(low[at[i] % K], x[i])
        high[at[i] % K] = maximum(high[at[i] % K], x[i])


# extremes(uint8[0, 0, 1, 1, 2], float32[-2, 3, nan, 1, -inf], float32[0, 0, 0, 5], float32[0, 0, 0, 5]) -> float32[-2, nan, -inf, 5], float32[3, nan, 0, 5]
# extremes(uint8[0, 0, 1, 1], float64[1.0000000001, 1, nan, 1], float64[9, 0, 4], float64[0, 0, 4]) -> float64[1, nan, 4], float64[1.0000000001, nan, 4]
# extremes(uint8[0, 0, 1], int8[-128, 127, -3], int8[0, 0, 4], int8[0, -9, 4]) -> int8[-128, -3, 4], int8[127, -3, 4]
# extremes(uint8[0, 0, 1], uint32[4294967295, 0, 7], uint32[9, 9], uint32[9, 9]) -> uint32[0, 7], uint32[4294967295, 9]
# extremes(uint8[0, 0, 0], int64[-1, -4294967297, 4294967296], int64[0, 1], int64[0, 1]) -> int64[-4294967297, 1], int64[4294967296, 1]


kernel small(at: N * uint8, x: N * int8) -> (64 * int8, 64 * int8, 64 * int32):
    total, common, count = zeros(64, int8), full(64, -1, int8), zeros(64, int32)
    for i in range(N):
        total[at[i] & 63] += x[i]
        common[at[i] & 63] &= x[i]
        count[at[i] & 63] += 1
    return total, common, count


# small agrees: N=300 seed=1
# small agrees: N=40000 seed=1
