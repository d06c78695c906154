kernel f(x: ... * float) -> ... * flaot32:
    return x
