# Mixes mono tracks down to interleaved stereo, with Q15 gains, a master fade and saturation.
kernel mix_q15(tracks: T * N * int16, gains: T * 2 * int16, fade: N * int16) -> N * 2 * int16:
    left, right = zeros(N, int32), zeros(N, int32)
    for t in range(T):
        samples = tracks[t].astype(int32)
        left += (samples * gains[t, 0] + (1 << 14)) >> 15
        right += (samples * gains[t, 1] + (1 << 14)) >> 15
    bus = clip(stack((left, right), axis=1), -32768, 32767)
    return ((bus * fade[:, None] + (1 << 14)) >> 15).astype(int16)
