# Conversions for the 16-bit storage types.


def bfloat16_encode(x):
    """The bits of the bfloat16 nearest to a float32, ties to even."""
    bits = bitcast(x, uint32)
    rounded = bits + 0x7FFF + ((bits >> 16) & 1)
    # A NaN's payload may lie in the half that is dropped, so set its quiet bit.
    return uint16(where(isnan(x), bits | 0x400000, rounded) >> 16)


def bfloat16_decode(bits):
    return bitcast(uint32(bits) << 16, float32)


def round_to_odd(x):
    """A float64 as a float32, truncated and with its last bit set if inexact. A further rounding is then correct."""
    nearest = float32(x)
    bits = bitcast(nearest, uint32)
    truncated = where(abs(float64(nearest)) > abs(x), bits - 1, bits)
    return bitcast(where(float64(nearest) != x, truncated | 1, truncated), float32)
