def fail(message):
    raise IndexError(message)  # raises


kernel f(x: ... * int32) -> ... * int32:
    if x < 0:
        raise ValueError("{0} is no size")  # raises
    if x == 1:
        raise NotImplementedError("one")  # raises
    if x < 9:
        y = x
    else:
        fail("too far")
    return y


# f(int32[0, 2]) -> int32[0, 2]
# f(int32[-1]) -> Value: 0} is no size
# f(int32[1]) -> Value: NotImplementedError: one
# f(int32[9]) -> Index: too far
