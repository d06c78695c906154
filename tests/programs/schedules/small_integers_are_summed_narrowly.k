kernel f(x: N * uint16) -> uint64:
    return sum(x)  # plan: narrow


kernel whole(x: N * int32) -> int64:
    return sum(x)  # plan: no narrow


kernel saturated(n: int64) -> uint64:
    return sum(uint16(65535 - (i >> 40)) for i in range(n))  # plan: narrow


# f(uint16[65535, 1]) -> uint64(65536)
# whole(int32[2147483647, 1]) -> int64(2147483648)
# saturated(70000) -> uint64(4587450000)  # CPU only: it is long for one invocation
