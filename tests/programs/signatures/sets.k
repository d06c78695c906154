kernel f[T: number | half | bool](x: ... * T) -> ... * T:
    return x


kernel g[T: real](x: ... * T) -> ... * T:
    return x


# f(bool[True]) -> bool[True]
# f(uint64[1]) -> uint64[1]
# f(bfloat16[1]) -> bfloat16[1]
# f(complex128[1j]) -> complex128[1j]
# g(bool[True]) -> int8[1]
# g(float16[1]) -> float32[1]
# g(complex64[1j]) -> Type
