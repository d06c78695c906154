MASK = 2**64 - 1
MICRO = 10**-6


kernel f(a: ... * uint64, x: ... * float64) -> (... * uint64, ... * uint64, ... * float64):
    return a ^ MASK, a + (2**200 >> 198), x * MICRO


# f(uint64[1], float64[3]) -> uint64[18446744073709551614], uint64[5], float64[3e-06]
