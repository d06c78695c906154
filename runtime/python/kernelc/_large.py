"""Large elementwise calls that NumPy would cut into pieces too small for threads: strided, broadcast or cast ones."""

from typing import Any

import numpy as np

from . import _dtypes, _native
from ._dtypes import PYTHON_NUMBERS
from ._kernel import Kernel


def call(ufunc: np.ufunc, kernel: Kernel, inputs: list[Any], outputs: list[Any]) -> Any:
    """Make the call through the runtime, with NumPy's choice of loop and of layout. None leaves it to NumPy."""
    arrays = [x for x in inputs if type(x) not in PYTHON_NUMBERS] + [out for out in outputs if out is not None]
    if not all(type(array) is np.ndarray and array.dtype.isnative for array in arrays):
        return None
    dtypes = ufunc.resolve_dtypes((*(getattr(x, "dtype", type(x)) for x in inputs), *[None] * len(outputs)))
    results = dtypes[len(inputs) :]
    if _is_one_piece(inputs + outputs, dtypes):
        return None
    # The runtime neither casts a result nor broadcasts a parameter that has no ellipsis.
    code = kernel.code(inputs)
    parameters = zip(code.kernels[kernel.name]["parameters"], inputs, strict=True)
    if any(not parameter["ellipsis"] and np.ndim(x) for parameter, x in parameters):
        return None
    if any(out is not None and out.dtype != dtype for out, dtype in zip(outputs, results, strict=True)):
        return None

    typed = [np.asarray(x, dtype) if type(x) in PYTHON_NUMBERS else x for x, dtype in zip(inputs, dtypes, strict=False)]
    flags: Any = [["readonly"]] * len(inputs) + [["writeonly", "allocate", "no_broadcast"]] * len(outputs)
    allocated: Any = [*[None] * len(inputs), *results]
    operands = np.nditer(typed + outputs, ["zerosize_ok"], flags, allocated).operands
    _native.call(code.image, kernel.name, operands, (), 0, False, False, _dtypes.named)
    return operands[-1] if len(outputs) == 1 else operands[len(inputs) :]


def _is_one_piece(operands: list[Any], dtypes: tuple[Any, ...]) -> bool:
    arrays = [(array, dtype) for array, dtype in zip(operands, dtypes, strict=True) if getattr(array, "ndim", 0)]
    shape = arrays[0][0].shape
    return all(array.dtype == dtype and array.shape == shape and array.flags.c_contiguous for array, dtype in arrays)
