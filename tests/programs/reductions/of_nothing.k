kernel f(x: ... * N * float32) -> (... * float32, ... * float32, ... * float32, ... * bool, ... * bool):
    return sum(x), prod(x), mean(x), any(x > 0), all(x > 0)


# f(float32[[], []]) -> float32[0, 0], float32[1, 1], float32[nan, nan], bool[False, False], bool[True, True]
