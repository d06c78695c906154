kernel f(x: ... * uint8) -> ... * uint8:
    return x - where(x > 100, 10, 20)  # error: cast it with `uint8(...)`


kernel written(x: N * int32) -> N * uint8:
    y = x & 255
    y[0] = 1000
    return y  # error: cast it


kernel carried(x: N * int32) -> uint8:
    y = x[0] & 255
    for v in x:
        y = y + 1
    return y  # error: cast it


kernel widened(x: ... * int32) -> ... * int32:
    return int64(x)  # error: this is int64


kernel in_place(y: inout N * int32, x: N * float64):
    y += x  # error: this is float64, but `y` holds int32


kernel unsigned_in_place(y: inout N * uint8, x: N * int8):
    y += x  # error: this is int16, but `y` holds uint8
