kernel bits(x: N * uint8) -> uint8:
    return packbits(x)[0]

kernel length(x: N * float32) -> float32:
    return norm(x)

kernel reversed_order(x: N * float32) -> N * float32:
    return sort(x, reverse=True)
