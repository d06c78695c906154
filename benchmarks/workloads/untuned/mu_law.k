# G.711 companding of 16-bit samples.
kernel mu_law(pcm: N * int16) -> N * uint8:
    out = empty(N, uint8)
    for i in range(N):
        sample = int(pcm[i])
        negative = 0x80 if sample < 0 else 0
        size = min(abs(sample), 32635) + 0x84
        exponent = 7
        while exponent > 0 and not size & (0x80 << exponent):
            exponent -= 1
        mantissa = (size >> (exponent + 3)) & 0x0F
        out[i] = ~(negative | exponent << 4 | mantissa) & 0xFF
    return out
