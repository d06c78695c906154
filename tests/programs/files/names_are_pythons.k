def 倍(größe):
    return größe * 2


kernel f(kernel: ... * int32, var: ... * int32, inout: ... * int32) -> ... * int32:
    ﬁrst = kernel + var + inout
    return 倍(first)


# f(int32[1], int32[2], int32[3]) -> int32[12]
