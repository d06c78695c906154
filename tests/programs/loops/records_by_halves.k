# Records of each size and width are taken apart and put together by shuffles.
kernel pairs(a: ... * 2 * float32, b: ... * 2 * float64) -> (... * 2 * float32, ... * 2 * float64):
    return [a[1], -a[0]], [b[1] + a[0], -b[0]]


kernel triples(a: ... * 3 * int32, b: ... * 3 * int64) -> (... * 3 * int32, ... * 3 * int64):
    return [a[2], a[0] + 1, a[1]], [b[1], b[2] + 1, b[0]]


kernel quads(a: ... * 4 * float32) -> ... * 4 * float32:
    return [a[3], a[0] + a[1], a[2], a[0]]


kernel wide_quads(a: ... * 4 * int64) -> ... * 4 * int64:
    return [a[3], a[0] + a[1], a[2], a[0]]


kernel one_field(a: ... * 3 * float32, b: ... * 4 * int32) -> ... * 2 * float32:
    return [a[1], float32(b[2])]


# pairs agrees: outer=77 seed=1
# triples agrees: outer=77 seed=2
# quads agrees: outer=77 seed=3
# wide_quads agrees: outer=77 seed=4
# one_field agrees: outer=77 seed=5
