kernel scale(n: ... * int32, x: ... * float32) -> ... * float32:
    return n * x

kernel average(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    return (a + b) >> 1
