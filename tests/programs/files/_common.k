LIMIT = 10
STEP = 2


def checked(v):
    assert v < LIMIT, "too large"  # raises
    return v * STEP


kernel unrelated(x: ... * int8) -> ... * int8:
    return x
