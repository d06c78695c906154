"""Dask's arrays. Dask would learn a result's dtype by running the kernel on zeros, and cannot learn its sizes."""

from collections.abc import Iterable
from functools import partial
from math import isnan
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import broadcast_shapes
from dask.array.utils import meta_from_array

from .. import _lossless
from .._ufunc import UFunc
from . import axes
from .axes import KEPT, Dimension
from .call import Call

TYPES = (da.Array,)


def apply(call: Call) -> Any:
    if call.method == "outer":
        call = call.outer_as_broadcast()
    if call.method != "__call__":
        return NotImplemented
    if not all(out is None or isinstance(out, TYPES) for out in call.outs):
        raise TypeError(f"{call.name}: in a call on Dask arrays, `out` must be one")

    # Each operand has a slot: the inputs, the outputs, and then `where`.
    options = {name: value for name, value in call.options.items() if name not in ("out", "where")}
    operands = [*call.inputs, *call.outs, call.options.get("where")]
    dimensions = [*axes.dimensions(call), list[Dimension](range(-axes.rank(operands[-1]), 0))]
    cores = [*call.ufunc._kernel.cores, []]
    literals = {slot: x for slot, x in enumerate(operands) if _is_literal(x, dimensions[slot])}
    arrays = {
        slot: _in_whole_cores(call, x, dimensions[slot]) for slot, x in enumerate(operands) if slot not in literals
    }
    sizes = {slot: dict(zip(dimensions[slot], x.shape, strict=True)) for slot, x in arrays.items()}

    # With no outer positions the body does not run, but the results have their dtypes and their core sizes.
    empties = [np.empty((0, *(sizes[slot][d] for d in cores[slot])), x.dtype) for slot, x in arrays.items()]
    unmoved = {name: value for name, value in options.items() if name not in ("axis", "axes", "keepdims")}
    examples = _run(call.ufunc, literals, unmoved, *empties)

    shape = broadcast_shapes(*([n for d, n in own.items() if isinstance(d, int)] for own in sizes.values()))
    outer = _indices(range(-len(shape), 0), 0)
    like = next(x for x in operands if isinstance(x, TYPES))
    indexed = (item for slot, x in arrays.items() for item in (x, _indices(dimensions[slot], slot)))
    run = partial(_run, call.ufunc, literals, options)
    tuples = da.blockwise(
        run, outer, *indexed, concatenate=True, meta=meta_from_array(like, len(shape)), token=call.name
    )

    def result(number: int, slot: int) -> Any:
        example, out, indices = examples[number], operands[slot], _indices(dimensions[slot], slot)
        core = {KEPT: 1, **dict(zip(cores[slot], example.shape[1:], strict=True))}
        new_axes = {index: core[d] for index, d in zip(indices, dimensions[slot], strict=True) if isinstance(d, str)}
        meta = meta_from_array(like, len(indices), example.dtype)
        made = da.blockwise(
            getitem, indices, tuples, outer, number, None, new_axes=new_axes, meta=meta, token=call.name
        )
        if out is None:
            return made
        out[...] = made
        return out

    return call.returned([result(number, call.ufunc.nin + number) for number in range(call.ufunc.nout)])


def _run(ufunc: UFunc, literals: dict[int, Any], options: dict[str, Any], *blocks: Any) -> tuple[Any, ...]:
    """One task. The blocks fill the slots that have no literal."""
    rest = iter(blocks)
    *operands, where = (literals[slot] if slot in literals else next(rest) for slot in range(ufunc.nargs + 1))
    # Other tasks may read the same block.
    outs = tuple(None if out is None else np.copy(out, subok=True) for out in operands[ufunc.nin :])
    chosen = {} if where is None else {"where": where}
    return Call(ufunc, "__call__", operands[: ufunc.nin], options).run(out=outs, **chosen)


def _is_literal(operand: Any, dimensions: list[Dimension]) -> bool:
    """Whether each task takes it as it is written, so that it still fits any dtype that holds it."""
    if isinstance(operand, list | tuple):
        return len(dimensions) == 1 and isinstance(dimensions[0], str)
    return operand is None or type(operand) in (bool, int, float, complex)


def _in_whole_cores(call: Call, operand: Any, dimensions: list[Dimension]) -> Any:
    _lossless.check(call.name, operand)
    array = da.asanyarray(operand if hasattr(operand, "shape") else np.asarray(operand))
    core = [axis for axis, dimension in enumerate(dimensions) if isinstance(dimension, str)]
    if any(isnan(array.shape[axis]) for axis in core):
        raise ValueError(f"{call.name}: the size of a core dimension is unknown; call compute_chunk_sizes() first")
    if all(array.numblocks[axis] == 1 for axis in core):
        return array
    return array.rechunk(
        {axis: -1 if axis in core else "auto" for axis in range(array.ndim) if not isnan(array.shape[axis])}
    )


def _indices(dimensions: Iterable[Dimension], slot: int) -> tuple[str, ...]:
    """For `blockwise`, which matches up the outer dimensions and has no need to match the others."""
    return tuple(f"outer{d}" if isinstance(d, int) else f"core{slot}.{axis}" for axis, d in enumerate(dimensions))
