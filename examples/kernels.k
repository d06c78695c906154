kernel abs(x: ... * float64) -> ... * float64:
    return abs(x)

kernel axpy[T: float](a: ... * T, x: ... * T, y: ... * T) -> ... * T:
    """Scale x by a and add y."""
    return a * x + y

kernel divmod[T: int32 | int64](a: ... * T, b: ... * T) -> (... * T, ... * T):
    """The quotient and the remainder, as Python gives them."""
    assert b != 0, "division by zero"
    return a // b, a % b
