kernel f(m: K * N * float32) -> N * float32:
    return __builtins__.max(m[0], m[1])  # error: np.maximum


kernel g(x: int32) -> int32:
    return __builtins__.max([x, 1], [2, 0])[1]  # error: lists cannot be compared


kernel h(m: K * N * bool) -> bool:
    return __builtins__.any(m)  # error: neither true nor false
