# Encodes each block of 16-bit audio as the 4-bit codes of IMA ADPCM.
MOVES = [-1, -1, -1, -1, 2, 4, 6, 8]


kernel adpcm_encode(pcm: ... * N * int16, steps: 89 * int32) -> ... * N * uint8:
    codes = empty(N, uint8)
    predicted, index = 0, 0
    for i in range(N):
        step = int(steps[index])
        miss = int(pcm[i]) - predicted
        negative = miss < 0
        miss = abs(miss)
        code, change = 0, step >> 3
        for bit in (4, 2, 1):
            if miss >= step:
                code |= bit
                miss -= step
                change += step
            step >>= 1
        predicted = min(max(predicted - change if negative else predicted + change, -32768), 32767)
        index = min(max(index + MOVES[code], 0), 88)
        codes[i] = uint8(code | 8 if negative else code)
    return codes
