"""NumPy ufuncs that were compiled when the wheel was built."""

import os

import kernelc

_kernels = kernelc.load(os.path.dirname(__file__))

ewma = _kernels.ewma
smoothstep = _kernels.smoothstep
