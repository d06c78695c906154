kernel f(a: ... * uint16, b: ... * uint16) -> ... * uint16:
    while b:
        a, b = b, a % b
    return a


# f(uint16[12, 0, 17, 46368], uint16[18, 5, 0, 28657]) -> uint16[6, 5, 17, 1]
