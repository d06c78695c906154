kernel input(x: N * int32) -> N * int32:
    y = int32(x)
    y[0] = 9
    return x + y  # error: written through another name
