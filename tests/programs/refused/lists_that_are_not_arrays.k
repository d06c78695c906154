kernel f(x: ... * int64) -> ... * int64:
    return sum([[x, x], [x]])  # error
