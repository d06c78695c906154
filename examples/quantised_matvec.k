BLOCK = 32


kernel quantise(x: ... * BLOCK * float32) -> (... * BLOCK * int8, ... * float16):
    """Store each block of 32 weights as bytes, and one scale to multiply them by."""
    scale = max(abs(x)) / 127
    return int8(round(x * (1 / scale if scale > 0 else 0))), scale


kernel matvec(weights: ... * B * BLOCK * int8, scales: ... * B * float16, x: B * BLOCK * float32) -> ... * float32:
    """Multiply a matrix whose rows are B quantised blocks by a vector, without expanding the matrix in memory."""
    return sum(scales[b] * sum(weights[b] * x[b]) for b in range(B))


# The tests make these calls. The results are NumPy's.
# quantise(float32[[-1, 0, 5, 9, -9, -7, 6, 9, -5, -4, 7, -1, -4, 6, -5, -2, 3, 1, -8, -9, 7, 5, 6, 1, 6, -3, -1, 5, -7, -4, -7, -1], [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]) -> int8[[-14, 0, 71, 127, -127, -99, 85, 127, -71, -56, 99, -14, -56, 85, -71, -28, 42, 14, -113, -127, 99, 71, 85, 14, 85, -42, -14, 71, -99, -56, -99, -14], [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]], float16[0.07086, 0]
# matvec(int8[[[122, -94, -30, -25, 103, -76, 0, -61, -123, 64, -113, -57, -1, -4, -99, 123, 63, 118, -105, 57, -53, 10, 108, -58, 57, -87, -46, 120, -21, 4, -54, -99], [-20, 31, -12, 70, -36, 28, 69, 106, -19, -118, 55, 7, 95, -11, -34, -113, -11, 36, 69, 90, -73, 23, 77, -62, -40, 87, 20, 2, 44, 2, 123, 64]]], float16[[0.5, 0.125]], float32[[-3, -2, 0, 2, -3, 1, 2, 2, 3, -2, 0, 2, -1, -2, 0, -3, -2, 2, 1, 3, 2, 3, -1, 0, 1, -2, 3, -3, 2, 1, -2, 2], [-1, 2, 3, -2, 0, -2, 1, 1, 2, 2, 3, 3, 3, -2, -3, 0, -1, 3, 2, -1, 1, 1, 3, -3, 0, 1, 0, 3, 3, 2, 0, 3]]) -> float32[-891.875]
