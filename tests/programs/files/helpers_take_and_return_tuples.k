def order(pair):
    a, b = pair
    if a < b:
        return a, b
    return b, a


kernel f(a: ... * int32, b: ... * int32) -> (... * int32, ... * int32):
    return order((a, b))


# f(int32[1, 5], int32[2, -5]) -> int32[1, -5], int32[2, 5]
