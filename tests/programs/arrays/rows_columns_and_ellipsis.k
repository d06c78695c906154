kernel f(m: ... * R * C * int32) -> (... * C * int32, ... * R * int32, ... * R * int32):
    return m[-1], m[:, 1], m[..., 0]


# f(int32[[1, 2, 3], [4, 5, 6]]) -> int32[4, 5, 6], int32[2, 5], int32[1, 4]
