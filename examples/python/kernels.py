"""The kernels of `smoothing`. Import this module to try them, and `kernelc build` it to ship them."""

from typing import Any

import numpy as np
from kernelc import kernel


@kernel("[T: float] ... * N * T, ... * T -> ... * N * T")
def ewma(x: Any, alpha: float) -> Any:
    """The exponentially weighted moving average of each row."""
    y = np.empty(len(x), x.dtype)
    level = 0.0
    for i in range(len(x)):
        level = x[i] if i == 0 else alpha * x[i] + (1 - alpha) * level
        y[i] = level
    return y


@kernel("[T: float] ... * T -> ... * T")
def smoothstep(x: float) -> Any:
    """Rises from 0 to 1 as x does, with no slope at either end."""
    t = np.clip(x, 0, 1)
    return t * t * (3 - 2 * t)
