kernel f[T: int8 | float32](x: ... * N * T) -> ... * N * T:
    return sort(x)


# f(float32[[3, nan, -inf, 1, 1, inf, -2]]) -> float32[[-inf, -2, 1, 1, 3, inf, nan]]
# f(int8[[5, -128, 127, 0, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, -1, -2, -3, -4, 50, 40]]) -> int8[[-128, -4, -3, -2, -1, 0, 0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 40, 50, 127]]
# f(int8[]) -> int8[]


kernel kinds[T: bool | uint64 | float16 | float64](x: N * T) -> N * T:
    return sort(x)


# kinds(bool[True, False, True]) -> bool[False, True, True]
# kinds(uint64[18446744073709551615, 0, 9223372036854775808]) -> uint64[0, 9223372036854775808, 18446744073709551615]
# kinds(float16[nan, 2, -1, 0.5, -inf]) -> float16[-inf, -1, 0.5, 2, nan]
# kinds(float64[0.0, 5e-324, -0.0, -5e-324, 0.0, -0.0]) -> float64[-5e-324, -0.0, -0.0, 0.0, 0.0, 5e-324]
# kinds(float64[7]) -> float64[7]


kernel negated(x: N * float32) -> N * float32:
    return sort(-x)


# negated(float32[nan, 1, inf, -inf]) -> float32[-inf, -1, inf, nan]


kernel python_numbers(x: float32) -> 3 * float32:
    return x * sort([2.5, -1.0, 0.5])


# python_numbers(float32(2)) -> float32[-2, 1, 5]


kernel misplaced(n: int64) -> int64:
    """The lengths fill their networks to every degree."""
    wrong = 0
    for size in range(1, n):
        wrong += sum(sort(arange(size) * 101 % size) != arange(size))
    return wrong


# misplaced(int64(70)) -> int64(0)  # CPU only: a GPU has no networks


kernel by_digits(n: int64) -> 2 * int64:
    """The leading digits tell only the thirds apart."""
    k = arange(n) * 101 % n
    keys = (k * 3 // n << 60) + k
    return [sum(sort(keys) & 0xFFFF != arange(n)), sum(k[argsort(keys)] != arange(n))]


# by_digits(int64(300)) -> int64[0, 0]  # CPU only: a GPU has no radix sort


kernel of_a_constant_length(x: ... * 5 * int32) -> ... * 5 * int32:
    return sort(x)


# of_a_constant_length(int32[[3, -1, 4, 1, -5], [2, 2, 1, 1, 0]]) -> int32[[-5, -1, 1, 3, 4], [0, 1, 1, 2, 2]]
