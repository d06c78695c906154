"""NumPy's masked arrays, which also stand for the missing values of other libraries. No body sees a masked value."""

import operator
from functools import reduce
from typing import Any

import numpy as np
from numpy import ma

from .call import Call

TYPES = (ma.MaskedArray,)


def apply(call: Call) -> Any:
    if call.method == "outer":
        call = call.outer_as_broadcast()
    masks = [x.mask for x in (*call.inputs, call.options.get("where")) if isinstance(x, TYPES) and x.mask.any()]
    if masks and not call.is_elementwise:
        what = "a kernel with core dimensions" if call.ufunc.signature else f"`{call.method}`"
        raise ValueError(f"{call.name}: {what} cannot skip masked or missing values; fill them or drop them")
    if masks and not all(out is None or isinstance(out, TYPES) for out in call.outs):
        raise ValueError(f"{call.name}: some results are masked or missing, and `out` has no mask")

    plain = call.converted(_data)
    if call.method == "at":
        return call.returned(plain.run())
    missing = reduce(operator.or_, masks, np.False_)
    chosen = plain.options.get("where", True) if call.method == "__call__" else True
    skipping = {"where": np.logical_and(chosen, ~missing)} if masks else {}
    outs = {"out": tuple(map(_data, call.outs))} if masks or "out" in call.options else {}
    results = plain.run(**outs, **skipping)
    first = next(x for x in call.operands() if isinstance(x, TYPES))
    return call.returned(
        _masked(result, missing, first) if out is None else _remasked(out, missing, chosen)
        for result, out in zip(results, call.outs, strict=True)
    )


def _data(operand: Any) -> Any:
    return operand.data if isinstance(operand, TYPES) else operand


def _masked(result: Any, missing: Any, like: Any) -> Any:
    if np.ndim(result) == 0:
        return ma.masked if missing else result
    # It has the subclass and the fill value that NumPy's own results would.
    result = like.__array_wrap__(result)
    if missing.any():
        np.copyto(result.data, np.zeros((), result.dtype), where=missing)
        result.mask = np.broadcast_to(missing, result.shape)
    return result


def _remasked(out: Any, missing: Any, chosen: Any) -> Any:
    if isinstance(out, TYPES):
        out.mask = np.where(chosen, missing, ma.getmaskarray(out))
    return out
