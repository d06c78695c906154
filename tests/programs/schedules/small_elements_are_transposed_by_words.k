kernel halves(x: M * K * int8, w: N * K * float16) -> M * N * float32:
    return float32(x) @ float32(w).T  # plan: transposes


# halves agrees: M=7 K=45 N=40 seed=1


kernel hashes(text: ... * N * int8) -> ... * int32:
    h = int32(0)
    for c in text:  # plan: transposes
        h = h * 31 + c
    return h


# hashes(int8[1, -2, 3]) -> int32(902)
# hashes agrees: outer=70 N=53 seed=1
