kernel f(n: ... * uint32) -> ... * uint32:
    while True:
        if n < 10:
            return n
        n //= 10


# f(uint32[7, 4294967295, 120]) -> uint32[7, 4, 1]
