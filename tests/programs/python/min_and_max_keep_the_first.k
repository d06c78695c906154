kernel two(x: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return __builtins__.max(0.0, x), __builtins__.max(x, 0.0), __builtins__.min(x, 1, 2.5)


kernel all_of(x: ... * N * float32) -> (... * float32, ... * float32):
    return __builtins__.max(x), __builtins__.min(v for v in x if v != 3)  # raises


kernel narrow(x: ... * int8) -> ... * int64:
    return __builtins__.max(x, 100) * 2 if x < 100 else 0  # warning: may wrap


# two(float32[nan, -1, 2]) -> float32[0.0, 0.0, 2.0], float32[nan, 0.0, 2.0], float32[nan, -1.0, 1.0]
# all_of(float32[[1, nan, 3], [nan, 1, 2], [3, nan, 1], [2, 5, 4]]) -> float32[3.0, nan, 3.0, 5.0], float32[1.0, nan, nan, 2.0]
# all_of(float32[[-0.0, 0.0, -1], [0.0, -0.0, 1]]) -> float32[-0.0, 1.0], float32[-1.0, 0.0]
# all_of(float32[[3, 3]]) -> Value: of nothing
# narrow(int8[3, -5]) -> int64[200, 200]
