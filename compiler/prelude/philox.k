# Random numbers as a function of a key and a position: Philox 4x64 with ten rounds, as NumPy has it.


def np_philox_bits(key, index, stream):
    words, index = philox_block(key, index, stream), uint64(index)
    return where(index & 2, where(index & 1, words[3], words[2]), where(index & 1, words[1], words[0]))


def np_philox_uniform(key, index, stream):
    return float64(np_philox_bits(key, index, stream) >> 11) * 2.0**-53


def np_philox_normal(key, index, stream):
    """Box and Muller's transform makes each pair of positions from the same pair of uniforms."""
    words, index = philox_block(key, index, stream), uint64(index)
    u, v = (float64(where(index & 2, words[2], words[0]) >> 11), float64(where(index & 2, words[3], words[1]) >> 11))
    angle = v * (2 * pi * 2.0**-53)
    return sqrt(-2 * log(1 - u * 2.0**-53)) * where(index & 1, sin(angle), cos(angle))


def philox_block(key, index, stream):
    """The four words of which one is at the index. NumPy steps its counter before it uses it."""
    assert not (is_inexact(key) or is_inexact(index) or is_inexact(stream)), "a key, an index and a stream are integers"
    a, b, c, d = (uint64(index) >> 2) + 1, uint64(0), uint64(0), uint64(0)
    key, stream = uint64(key), uint64(stream)
    for _ in range(10):
        first, second = wide_product(a, 0xD2E7470EE14C6C93), wide_product(c, 0xCA5A826395121157)
        a, b, c, d = second[0] ^ b ^ key, second[1], first[0] ^ d ^ stream, first[1]
        key, stream = key + 0x9E3779B97F4A7C15, stream + 0xBB67AE8584CAA73B
    return a, b, c, d


def wide_product(x, factor):
    """The high and the low word."""
    low, high = x & 0xFFFFFFFF, x >> 32
    middle = high * (factor & 0xFFFFFFFF) + (low * (factor & 0xFFFFFFFF) >> 32)
    carry = low * (factor >> 32) + (middle & 0xFFFFFFFF)
    return high * (factor >> 32) + (middle >> 32) + (carry >> 32), x * factor
