"""Large calls that NumPy would cut into pieces too small for threads: strided, broadcast or cast ones."""

from typing import Any

import numpy as np

from . import _dtypes, _native
from ._dtypes import PYTHON_NUMBERS
from ._kernel import Kernel


def call(ufunc: np.ufunc, kernel: Kernel, inputs: list[Any], outputs: list[Any]) -> Any:
    """Make the call through the runtime, with NumPy's choice of loop. None leaves it to NumPy."""
    arrays = [x for x in inputs if type(x) not in PYTHON_NUMBERS] + [out for out in outputs if out is not None]
    if not all(type(array) is np.ndarray and array.dtype.isnative for array in arrays):
        return None
    dtypes = ufunc.resolve_dtypes((*(getattr(x, "dtype", type(x)) for x in inputs), *[None] * len(outputs)))
    operands = inputs + outputs
    outer_ranks = [getattr(x, "ndim", 0) - len(core) for x, core in zip(operands, kernel.cores, strict=True)]
    if _is_one_piece(operands, dtypes, outer_ranks):
        return None

    # The runtime neither casts a result nor broadcasts a parameter that has no ellipsis.
    code, results = kernel.code(inputs), dtypes[len(inputs) :]
    parameters = code.kernels[kernel.name]["parameters"]
    if any(rank > 0 and not parameter["ellipsis"] for parameter, rank in zip(parameters, outer_ranks, strict=False)):
        return None
    if any(out is not None and out.dtype != dtype for out, dtype in zip(outputs, results, strict=True)):
        return None

    typed = [np.asarray(x, dtype) if type(x) in PYTHON_NUMBERS else x for x, dtype in zip(inputs, dtypes, strict=False)]
    if ufunc.signature is None:
        # An elementwise result is laid out as its inputs are.
        flags: Any = [["readonly"]] * len(inputs) + [["writeonly", "allocate", "no_broadcast"]] * len(outputs)
        allocated: Any = [*[None] * len(inputs), *results]
        outputs = list(np.nditer(typed + outputs, ["zerosize_ok"], flags, allocated).operands[len(inputs) :])
    # As an array, a number might cast to an earlier loop than the one that NumPy chose.
    args = [array if array is x else (array,) for array, x in zip(typed, inputs, strict=True)]
    made = iter(_native.call(code.image, kernel.name, (*args, *outputs), (), 0, False, False, _dtypes.named))
    outputs = [next(made) if out is None else out for out in outputs]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _is_one_piece(operands: list[Any], dtypes: tuple[Any, ...], outer_ranks: list[int]) -> bool:
    arrays = [(x, dtype, rank) for x, dtype, rank in zip(operands, dtypes, outer_ranks, strict=True) if rank > 0]
    if any(x.dtype != dtype for x, dtype, _ in arrays):
        return False
    shapes = {x.shape[:rank] for x, _, rank in arrays}
    return max(outer_ranks) <= 1 or len(shapes) == 1 and all(x.flags.c_contiguous for x, _, _ in arrays)
