kernel f(x: ... * int32) -> ... * int32:
    if x > 0:
        m = x * 2
    elif x == 0:
        return -1
    else:
        assert False, "negative"  # raises
    return m


def sign_of(x):
    if x > 0:
        return 1
    assert False  # raises


kernel g(x: ... * int32) -> ... * int32:
    return sign_of(x)


# f(int32[2, 0]) -> int32[4, -1]
# f(int32[2, -1]) -> Assertion: negative
# g(int32[2]) -> int32[1]
# g(int32[0]) -> Assertion
