S = int(2147483647 * sqrt(0.5))


kernel f(i: ... * int32) -> (... * int32, ... * int32):
    return i + S, i + int(1e9 * log(3) % 1e9)


# f(int32[0, 1]) -> int32[1518500249, 1518500250], int32[98612288, 98612289]
