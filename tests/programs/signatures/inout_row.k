kernel f(cache: inout ... * S * D * float16, row: ... * D * float32, at: int64):
    cache[at] = row  # raises


# f(float16[[[1, 2], [3, 4]]], float32[[2049, 6]], 1) -> float16[[[1, 2], [2048, 6]]]
# f(float16[[[1, 2], [3, 4]]], float32[[5, 6]], 2) -> Index
