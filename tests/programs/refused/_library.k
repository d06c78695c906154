SCALE = 2


kernel exported(x: ... * int8) -> ... * int8:
    return x
