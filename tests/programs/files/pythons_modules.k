import math
import numpy as np
from math import pi as PI
from numba import prange
from numpy import maximum as larger


kernel f(x: N * float64) -> (float64, int64):
    best: float = float("-inf")
    for i in prange(N):
        best = larger(best, np.abs(x[i]))
    return best, math.floor(PI * np.e)


# f(float64[1, -4, 2]) -> float64(4), int64(8)
