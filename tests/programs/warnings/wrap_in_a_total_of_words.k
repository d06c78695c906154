kernel f(x: N * int32) -> int64:
    s = 0
    for i in range(N):
        s += x[i]  # warning: may wrap
    return s


kernel builtin(x: N * int32) -> int64:
    return __builtins__.sum(x)  # warning: may wrap


kernel kept_narrow(x: N * int32) -> int32:
    s = 0
    for i in range(N):
        s += x[i]
    return s


kernel widened(x: N * int32) -> int64:
    s = int64(0)
    for i in range(N):
        s += x[i]
    return s


# f(int32[2147483647, 1]) -> int64(-2147483648)
