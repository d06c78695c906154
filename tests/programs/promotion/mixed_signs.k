kernel f(a: ... * int8, b: ... * uint8, c: ... * uint32) -> (... * int16, ... * int64):
    return a * b, a + c


# f(int8[-128, 127], uint8[255, 255], uint32[0, 4294967295]) -> int16[-32640, 32385], int64[-128, 4294967422]
