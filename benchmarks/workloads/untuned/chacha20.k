# Encrypts blocks of 16 words with the ChaCha20 stream cipher.
SIGMA = array([0x61707865, 0x3320646E, 0x79622D32, 0x6B206574], uint32)


def rotate(v, n):
    return (v << n) | (v >> (32 - n))


def quarter_round(x, a, b, c, d):
    x[a] += x[b]
    x[d] = rotate(x[d] ^ x[a], 16)
    x[c] += x[d]
    x[b] = rotate(x[b] ^ x[c], 12)
    x[a] += x[b]
    x[d] = rotate(x[d] ^ x[a], 8)
    x[c] += x[d]
    x[b] = rotate(x[b] ^ x[c], 7)


kernel chacha20(message: B * 16 * uint32, key: 8 * uint32, nonce: 3 * uint32) -> B * 16 * uint32:
    out = empty((B, 16), uint32)
    for block in range(B):
        state = empty(16, uint32)
        state[:4] = SIGMA
        state[4:12] = key
        state[12] = uint32(block)
        state[13:] = nonce
        x = state.copy()
        for _ in range(10):
            quarter_round(x, 0, 4, 8, 12)
            quarter_round(x, 1, 5, 9, 13)
            quarter_round(x, 2, 6, 10, 14)
            quarter_round(x, 3, 7, 11, 15)
            quarter_round(x, 0, 5, 10, 15)
            quarter_round(x, 1, 6, 11, 12)
            quarter_round(x, 2, 7, 8, 13)
            quarter_round(x, 3, 4, 9, 14)
        out[block] = message[block] ^ (x + state)
    return out
