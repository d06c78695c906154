kernel from_float(x: ... * float32) -> ... * int32:
    return x  # error: float32


kernel narrower(x: ... * int64) -> ... * int32:
    return x  # error: int64


kernel other_sign(x: ... * int8) -> ... * uint64:
    return x  # error: int8


kernel from_complex(x: ... * complex64) -> ... * float64:
    return x  # error: complex64


kernel to_bool(x: ... * int8) -> ... * bool:
    return x  # error: int8
