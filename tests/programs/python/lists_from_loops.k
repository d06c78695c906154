kernel pairs(x: N * int32) -> M * 2 * int64:
    return [(i, j) for i in range(N) if x[i] > 0 for j in range(i + 1, N) if x[j] > x[i]]


kernel products(x: N * int32) -> M * int32:
    return [a * b for a in x for b in x[1:]]


kernel numbered(x: N * int32) -> N * 2 * int64:
    return [(i, int(v)) for i, v in enumerate(x)]


kernel queue(x: N * int32) -> M * int32:
    waiting = list(x)
    waiting.append(waiting.pop(0))
    return waiting


kernel joined(x: N * int32) -> (M * int64, 3 * float32):
    return [0] + [int(v) for v in x] * 2, float32([4 / 8] + [1 / 8] * 2)


kernel ends(x: L * M * N * int32) -> (int64, int64):
    *_, last = x.shape
    first, *rest = x.shape
    return last + first, sum(list(range(len(rest))) * 2)


# pairs(int32[1, 0, 3, 2]) -> int64[[0, 2], [0, 3]]
# products(int32[1, 2, 3]) -> int32[2, 3, 4, 6, 6, 9]
# numbered(int32[5, 6]) -> int64[[0, 5], [1, 6]]
# queue(int32[1, 2, 3]) -> int32[2, 3, 1]
# joined(int32[1, 2]) -> int64[0, 1, 2, 1, 2], float32[0.5, 0.125, 0.125]
# ends(int32[[[1, 2, 3], [4, 5, 6]]]) -> int64(4), int64(2)
