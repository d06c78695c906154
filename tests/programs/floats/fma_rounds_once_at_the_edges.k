# WebAssembly without relaxed SIMD does `fma` in software. These operands cancel, tie, underflow and overflow.


def noise(i, salt):
    h = uint64(i * 8 + salt) * 0x9E3779B97F4A7C15
    h = (h ^ h >> 31) * 0xBF58476D1CE4E5B9
    return h ^ h >> 29


def digits(i, salt):
    """From 1 to 2 in size, and often with only a few bits, so that sums tie."""
    bits = noise(i, salt)
    few = bits & bits >> 7 & bits >> 13 & bits >> 22 & bits >> 5
    fraction = (bits if bits >> 60 & 3 == 0 else few if bits >> 60 & 3 == 1 else few >> (bits >> 52 & 63)) & 2**52 - 1
    return bitcast(fraction | 1023 << 52 | bits & 2**63, float64)


def scaled(x, exponent):
    half = bitcast(exponent // 2 + 1023 << 52, float64)
    return x * half * bitcast(exponent - exponent // 2 + 1023 << 52, float64)


def case(i, like, precision, largest):
    choice = int(noise(i, 3) >> 8)
    near = choice % (2 * precision) - precision
    product = near if i % 3 == 0 else near // 8 + largest if i % 3 == 1 else near - largest
    split = (choice >> 8) % (2 * largest) - largest + product // 2
    a, b = like.dtype(scaled(digits(i, 0), split)), like.dtype(scaled(digits(i, 1), product - split))
    gap = (choice >> 24) % (5 * precision) - 3 * precision
    c = -(a * b) if i % 5 == 0 else like.dtype(scaled(digits(i, 2), product + gap))
    return fma(a, b, c)


kernel double(x: N * float64) -> N * float64:
    return [case(i, x[0], 53, 1023) for i in range(N)]


kernel single(x: N * float32) -> N * float32:
    return [case(i, x[0], 24, 127) for i in range(N)]


kernel any[T: float](a: ... * T, b: ... * T, c: ... * T) -> ... * T:
    return fma(a, b, c)


# double agrees: N=3001 seed=1  # CPU only: an exact fma
# single agrees: N=3001 seed=1  # CPU only: an exact fma
# any(float64[0.0, -0.0, inf, inf, 1e300, 1e-300, 2], float64[1, 1, 0, 1, 1e300, -1e-300, 3], float64[-0.0, -0.0, 1, -inf, -inf, 0, -6]) -> float64[0.0, -0.0, nan, nan, -inf, -0.0, 0.0]  # CPU only: an exact fma
# any(float32[0.0, -0.0, inf, inf, 1e30, 1e-30, 2], float32[1, 1, 0, 1, 1e30, -1e-30, 3], float32[-0.0, -0.0, 1, -inf, -inf, 0, -6]) -> float32[0.0, -0.0, nan, nan, -inf, -0.0, 0.0]  # CPU only: an exact fma

# The float64 sum is halfway between two float32s, and the exact one is not.
# any(float32(1.00000011920928955078125), float32(0.99999988079071044921875), float32(16777218)) -> float32(16777218)  # CPU only: an exact fma
