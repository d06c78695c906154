kernel f(x: ... * int32) -> ... * int32:
    assert x > 0, "need {0} > 0%s"  # raises
    assert x != 7  # raises
    return x


# f(int32[1, 2]) -> int32[1, 2]
# f(int32[1, 0]) -> Assertion: need {0} > 0%s
# f(int32[7]) -> Assertion
