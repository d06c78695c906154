SQUARES = [sqrt(i * i * i * i) + sin(0 * i) for i in range(100)]  # plan: is a table


def checksums():
    table = zeros(256, uint32)  # plan: `table` (256 * uint32) is a table
    for n in range(256):
        c, bits = uint32(n), 0
        while bits < 8:
            c, bits = 0xEDB88320 ^ (c >> 1) if c & 1 else c >> 1, bits + 1
        table[n] = c
    return table


CRC = checksums()


kernel squares(i: ... * uint8) -> ... * float32:
    return SQUARES[i % 100]


kernel crc(x: N * uint8) -> uint32:
    c = uint32(0xFFFFFFFF)
    for byte in x:
        c = CRC[(c ^ byte) & 255] ^ (c >> 8)
    return ~c


# squares(uint8[3, 199]) -> float32[9, 9801]
# crc(uint8[49, 50, 51, 52, 53, 54, 55, 56, 57]) -> uint32(3421780262)
