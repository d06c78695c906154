import _lib._filters as filters
import _values
from _lib._filters import halve, lift as raised


kernel f(x: ... * int32) -> (... * int32, ... * int32):
    return halve(raised(x)), filters.halve(x) + _values.BASE


# f(int32[2, 9]) -> int32[51, 54], int32[101, 104]
