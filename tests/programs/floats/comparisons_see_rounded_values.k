# Each would have another answer in real numbers.


kernel counts(x: ... * float32) -> (... * bool, ... * bool, ... * bool):
    return 1 + x > 1, 1 - x == 1, x * 1e-30 * 1e-30 > 0


kernel reaches(x: ... * float32, y: ... * float32) -> (... * bool, ... * bool):
    return x + 0.1 >= 0.3, x + y > x


kernel epsilon(e: ... * float32) -> ... * float32:
    while 1 + e / 2 > 1:
        e = e / 2
    return e


# counts(float32[1e-10, 0.5]) -> bool[False, True], bool[True, False], bool[False, False]
# reaches(float32[0.2, 1e8], float32[1, 1]) -> bool[True, True], bool[True, False]
# epsilon(float32[1]) -> float32[1.1920929e-07]
