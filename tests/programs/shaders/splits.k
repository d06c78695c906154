# On a GPU these have too few items, so each one's terms are split among invocations.


kernel vecmat(v: K * int8, m: K * N * int32) -> N * int32:
    return (v @ m) ^ m[0]


kernel column_peaks(m: ... * R * C * int64) -> ... * C * int64:
    return max(m, axis=0)


kernel row_totals(m: R * C * uint8) -> R * uint64:
    return sum(m, axis=1)


kernel gathered(table: T * int32, at: R * C * uint8) -> C * int64:
    return sum(table[at & 7], axis=0)  # raises


# vecmat agrees: K=700 N=45 seed=1
# column_peaks agrees: outer=2 R=9001 C=3 seed=1
# row_totals agrees: R=2 C=70001 seed=1
# row_totals agrees: R=9 C=301 seed=1
# gathered agrees: T=8 R=900 C=5 seed=1
# gathered agrees: T=7 R=900 C=5 seed=1
