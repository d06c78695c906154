import math


kernel f(x: ... * float32) -> ... * float32:
    return np.exp(x)  # error: import numpy as np


kernel g(x: ... * float32) -> ... * float32:
    return math.nothing(x)  # error: `math.nothing`
