kernel f(x: N * float32) -> N * float32:
    return sqrt(x, where=x > 0)  # error: the elements that `where=` leaves out are undefined
