kernel f(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return min(a + b, 255)  # warning: may wrap before it is clamped


kernel g(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return __builtins__.max(a - b, 0)  # warning: may wrap before it is clamped


kernel h(a: ... * uint8, b: ... * uint8) -> ... * bool:
    return a + b > 255  # warning: may wrap before it is compared


kernel cannot(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return min((a >> 1) + (b >> 1), 200)


# f(uint8[200], uint8[100]) -> uint8[44]
