kernel f(
    a: ... * bool, b: ... * bool
) -> (
    ... * bool,
    ... * bool,
    ... * bool,
    ... * bool,
    ... * bool,
    ... * bool,
    ... * bool,
):
    return a & b, a | b, a ^ b, ~a, a + b, a * b, a < b


# f(bool[False, False, True, True], bool[False, True, False, True]) -> bool[False, False, False, True], bool[False, True, True, True], bool[False, True, True, False], bool[True, True, False, False], bool[False, True, True, True], bool[False, False, False, True], bool[False, True, False, False]
