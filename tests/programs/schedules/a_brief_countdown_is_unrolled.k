# A brief `while` that counts to a constant is unrolled.


kernel highest_bit(x: ... * uint8) -> ... * int8:
    bit = 7
    while bit >= 0 and not int(x) & (1 << bit):  # plan: unrolled
        bit -= 1
    return bit


kernel halvings(x: ... * uint16) -> (... * uint16, ... * int8):
    turns = 0
    while turns != 4 and x > 9:  # plan: unrolled
        x, turns = x >> 1, turns + 1
    return x, turns


kernel mantissa(x: ... * uint16, by: ... * uint8) -> ... * uint8:
    return (int(x) >> (int(by) & 15)) & 255


# highest_bit(uint8[0, 1, 6, 128, 255]) -> int8[-1, 0, 2, 7, 7]
# halvings(uint16[9, 10, 79, 65535]) -> uint16[9, 5, 9, 4095], int8[0, 1, 3, 4]
# mantissa(uint16[65535, 4660, 4660], uint8[15, 4, 16]) -> uint8[1, 35, 52]
