kernel columns(m: K * N * float32) -> K * N * float32:
    return m / __builtins__.sum(m)


kernel rows(m: K * N * int32) -> N * int32:
    return __builtins__.sum(row * 2 for row in m)


kernel others(x: N * int32) -> (int32, int64, int64, int32):
    large = __builtins__.sum(int(v) << 32 for v in x)
    truths = __builtins__.any(x) + __builtins__.all(v > 0 for v in x)
    return __builtins__.sum(x, 100), __math__.prod(int(v) for v in x), large, truths


# columns(float32[[1, 6], [3, 2]]) -> float32[[0.25, 0.75], [0.75, 0.25]]
# rows(int32[[1, 6], [3, 2]]) -> int32[8, 16]
# others(int32[100000, 200000, 3]) -> int32(300103), int64(60000000000), int64(1288503073701888), int32(2)
# others(int32[]) -> int32(100), int64(1), int64(0), int32(1)
