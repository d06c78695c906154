kernel abs(x: ... * float64) -> ... * float64:
    return abs(x)


kernel axpy[T: float](a: ... * T, x: ... * T, y: ... * T) -> ... * T:
    """Scale x by a and add y."""
    return a * x + y


kernel divmod[T: int32 | int64](a: ... * T, b: ... * T) -> (... * T, ... * T):
    """The quotient and the remainder, as Python gives them."""
    assert b != 0, "division by zero"
    return a // b, a % b


# The tests make these calls. The results are NumPy's.
# abs(float64[-1.5, 2]) -> float64[1.5, 2]
# axpy(0.5, float32[1, 2], float32[10, 20]) -> float32[10.5, 21]
# divmod(int32[7, -7], int32[2, 2]) -> int32[3, -4], int32[1, 1]
