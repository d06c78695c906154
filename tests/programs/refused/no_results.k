kernel f(x: ... * int8):  # error: no results
    pass
