"""Which dimension of a kernel each axis of a call's arrays is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .call import Call

# An outer dimension is a negative number, which counts from the last. A core dimension has its name in the signature.
Dimension = int | str

# The name of a result's axes that `keepdims` leaves.
KEPT = ""


def dimensions(call: Call) -> list[list[Dimension]]:
    """Those of each input, and then of each result."""
    count, options = call.ufunc.nin, call.options
    cores = call.ufunc._kernel.cores
    if options.get("keepdims"):
        cores = cores[:count] + [[KEPT] * len(cores[0])] * call.ufunc.nout
    given = zip((*call.inputs, *call.outs), cores, strict=True)
    outer_ranks = [0 if x is None else rank(x) - len(core) for x, core in given]
    for name, outer_rank, core in zip(call.ufunc._kernel.parameters, outer_ranks, cores, strict=False):
        if outer_rank < 0:
            raise ValueError(f"{call.name}: `{name}` lacks some of its core dimensions, ({', '.join(core)})")
    outer_ranks[count:] = [max(outer_ranks)] * call.ufunc.nout

    axes: list[Any] = [range(-len(core), 0) for core in cores]
    if options.get("axis") is not None:
        axes = [options["axis"] if core else () for core in cores]
    axes[: len(options.get("axes", ()))] = options.get("axes", ())
    if len(axes) != len(cores):
        raise ValueError(f"{call.name}: `axes` has {len(axes)} items, for {len(cores)} inputs and results")
    return [_placed(call, *operand) for operand in zip(outer_ranks, cores, axes, strict=True)]


def rank(operand: Any) -> int:
    """`np.ndim` would compute a lazy array."""
    return operand.ndim if hasattr(operand, "ndim") else np.ndim(operand)


def _placed(call: Call, outer_rank: int, core: list[str], axes: Sequence[int]) -> list[Dimension]:
    places = normalize_axis_tuple(axes, outer_rank + len(core))
    if len(places) != len(core):
        raise ValueError(f"{call.name}: the core dimensions ({', '.join(core)}) cannot be the axes {axes}")
    named, outer = dict(zip(places, core, strict=True)), iter(range(-outer_rank, 0))
    return [named[axis] if axis in named else next(outer) for axis in range(outer_rank + len(core))]
