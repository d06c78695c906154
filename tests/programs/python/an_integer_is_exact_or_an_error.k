kernel product(a: ... * int64, b: ... * int64) -> ... * int64:
    return int(a) * int(b) % 1000000007  # raises


kernel factorial(n: ... * int32) -> ... * int64:
    r = 1
    for i in range(1, n + 1):
        r *= i
    return r  # raises


kernel power(n: ... * int32) -> ... * int64:
    return 2 ** int(n) + (-3) ** int(n)  # raises


kernel signs(a: ... * int64, b: ... * int64) -> (... * int64, ... * int64, ... * int64):
    return int(a) - int(b), abs(int(a)), int(a) // int(b)  # raises


kernel shifted(a: ... * int64, n: ... * int32) -> ... * int64:
    return int(a) << int(n)  # raises


# product(int64[1000000000, -3037000499, 0], int64[1000000000, 3037000499, -9223372036854775808]) -> int64[49, 637354768, 0]
# product(int64[1000000000000], int64[1000000000000]) -> Overflow: outgrown
# product(int64[-1], int64[-9223372036854775808]) -> Overflow: outgrown
# factorial(int32[0, 5, 20]) -> int64[1, 120, 2432902008176640000]
# factorial(int32[21]) -> Overflow
# power(int32[0, 1, 39]) -> int64[2, -1, -4052554603263162379]
# power(int32[40]) -> Overflow
# power(int32[-1]) -> Value: negative power
# signs(int64[-9223372036854775807, 7], int64[1, -2]) -> int64[-9223372036854775808, 9], int64[9223372036854775807, 7], int64[-9223372036854775807, -4]
# signs(int64[-9223372036854775807], int64[2]) -> Overflow
# signs(int64[-9223372036854775808], int64[-1]) -> Overflow
# signs(int64[1], int64[0]) -> Value: divided by zero
# shifted(int64[1, -1, 0], int32[62, 63, 500]) -> int64[4611686018427387904, -9223372036854775808, 0]
# shifted(int64[1], int32[63]) -> Overflow
# shifted(int64[1], int32[-1]) -> Value: shift count -1
