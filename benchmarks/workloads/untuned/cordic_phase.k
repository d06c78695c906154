# The phase of each I/Q sample by CORDIC in fixed point, where 32768 is half a turn.
ANGLES = rint(arctan(2.0 ** -arange(14)) / pi * 32768).astype(int32)


kernel cordic_phase(i: ... * int16, q: ... * int16) -> ... * int16:
    x, y, phase = int32(i) << 8, int32(q) << 8, int32(0)
    if x < 0:
        x, y, phase = -x, -y, int32(32768)
    for k in range(14):
        if y > 0:
            x, y = x + (y >> k), y - (x >> k)
            phase += ANGLES[k]
        else:
            x, y = x - (y >> k), y + (x >> k)
            phase -= ANGLES[k]
    return int16(phase)
