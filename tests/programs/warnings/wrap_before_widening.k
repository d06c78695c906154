kernel f(a: ... * int8, b: ... * int8) -> ... * int32:
    return a * b  # warning: wrap


kernel g(a: ... * int8, total: ... * int32) -> ... * int32:
    return total + a * a  # warning: wrap


# f(int8[100], int8[100]) -> int32[16]
