from numpy import *

kernel f(x: ... * float32) -> ... * float32:
    y = x + * 2
    if y > 0 && y < 1:
        y = 1.0f
    return y
