"""pandas' objects. pandas takes every ufunc to be elementwise, and runs it on what a nullable column hides."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ma

from .. import _fork
from . import axes
from .axes import Dimension
from .call import Call

_LABELLED = (pd.DataFrame, pd.Series)
_NULLABLE = (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.ArrowExtensionArray)
TYPES = (*_LABELLED, *_NULLABLE)


def apply(call: Call) -> Any:
    operands = call.operands()
    frames = [x for x in operands if isinstance(x, pd.DataFrame)]
    is_labelled = any(isinstance(x, _LABELLED) for x in operands)
    if call.method == "at":
        target, *others = call.inputs
        call = call._replace(inputs=(target, *map(_values, others)))
        return call.offer([target]) if isinstance(target, TYPES) else call.returned(call.run())
    if any(isinstance(out, TYPES) for out in call.outs):
        # Only pandas can write to them. It calls back for the values.
        return call.offer(operands)
    if not is_labelled:
        return _on_nullable(call)
    if call.ufunc.signature:
        return _on_cores(call)
    if call.method != "__call__" and any(map(_has_nullable, frames)):
        plain = call.converted(lambda x: _complete(call, x) if isinstance(x, pd.DataFrame) else x)
        return call.returned(plain.run())
    is_mixed = any(_has_nullable(frame) or frame.dtypes.nunique() > 1 for frame in frames)
    if call.method == "__call__" and is_mixed and "out" not in call.options:
        return _by_column(call)
    return call.offer(operands)


def _on_nullable(call: Call) -> Any:
    """For the arrays inside nullable columns."""
    plain = call.converted(_values)
    if call.method == "reduce" and "where" not in call.options and ma.is_masked(plain.inputs[0]):
        return pd.NA
    results = zip(plain.run(), call.outs, strict=True)
    in_arrow = any(isinstance(x, pd.arrays.ArrowExtensionArray) for x in call.inputs)
    return call.returned(_nullable(result, in_arrow) if out is None else out for result, out in results)


def _on_cores(call: Call) -> Any:
    """The kernel sees the arrays that NumPy would, and a result's axis has the labels of its dimension."""
    dimensions = axes.dimensions(call)
    aligned, labels = _aligned(call, dimensions)
    results = zip(aligned.converted(_values).run(), call.outs, dimensions[call.ufunc.nin :], strict=True)
    names = {x.name for x in call.inputs if isinstance(x, pd.Series)}
    name = names.pop() if len(names) == 1 else None

    def labelled(result: Any, own: list[Dimension]) -> Any:
        # One label cannot name an axis that it was broadcast along.
        found = [labels[d] if len(labels.get(d, ())) == n > 0 else None for d, n in zip(own, result.shape, strict=True)]
        values = ma.getdata(result)
        return pd.Series(values, *found, name=name) if len(own) == 1 else pd.DataFrame(values, *found)

    return call.returned(
        labelled(result, own) if out is None and len(own) in (1, 2) else result for result, out, own in results
    )


def _by_column(call: Call) -> Any:
    """pandas would cast all columns to one dtype."""
    if any(isinstance(x, pd.Series) for x in call.inputs):
        raise TypeError(f"{call.name}: a Series and a DataFrame cannot be combined element by element")
    aligned, labels = _aligned(call, axes.dimensions(call))
    index, names = labels[-2], labels[-1]

    def column(x: Any, number: int) -> Any:
        if isinstance(x, pd.DataFrame):
            return x.iloc[:, number].array if _has_nullable(x.iloc[:, number]) else x.iloc[:, number].to_numpy()
        return np.broadcast_to(x, (len(index), len(names)))[:, number] if axes.rank(x) else x

    columns = [aligned.converted(lambda x, n=n: column(x, n)).run() for n in range(len(names))]  # type: ignore[misc]
    frames = (pd.DataFrame(dict(enumerate(result)), index) for result in zip(*columns, strict=True))
    return call.returned(frame.set_axis(names, axis=1) for frame in frames)


def _aligned(call: Call, dimensions: list[list[Dimension]]) -> tuple[Call, dict[Dimension, Any]]:
    """The call with the same labels on all axes of one dimension, and those labels."""
    labels: dict[Dimension, Any] = {}
    inputs = list(zip(call.inputs, dimensions, strict=False))
    for dimension, own in (
        pair for x, its in inputs if isinstance(x, _LABELLED) for pair in zip(its, x.axes, strict=True)
    ):
        known = labels.setdefault(dimension, own)
        if known.equals(own):
            continue
        if isinstance(dimension, int):
            labels[dimension] = known.union(own)
        elif len(known.symmetric_difference(own)):
            raise ValueError(f"{call.name}: the labels of the core dimension {dimension} differ between inputs")

    def reindexed(x: Any, its: list[Dimension]) -> Any:
        for axis, dimension in enumerate(its if isinstance(x, _LABELLED) else []):
            if not x.axes[axis].equals(labels[dimension]):
                x = x.reindex(labels[dimension], axis=axis)
        return x

    return call._replace(inputs=[reindexed(*pair) for pair in inputs]), labels


def _has_nullable(labelled: Any) -> bool:
    dtypes = set(labelled.dtypes) if labelled.ndim == 2 else [labelled.dtype]
    return any(
        not isinstance(dtype, np.dtype) and issubclass(dtype.construct_array_type(), _NULLABLE) for dtype in dtypes
    )


def _values(x: Any) -> Any:
    """As a NumPy array, which is masked if it could have missing values."""
    if isinstance(x, _LABELLED) and not _has_nullable(x):
        return x.to_numpy()
    if isinstance(x, pd.DataFrame):
        return ma.column_stack([_values(column) for _, column in x.items()])
    if not isinstance(x, TYPES):
        return x
    dtype = getattr(x.dtype, "numpy_dtype", np.dtype(object))
    if dtype.kind not in "biuf":
        raise TypeError(f"kernels cannot take the dtype {x.dtype}")
    return ma.array(x.to_numpy(dtype, na_value=np.zeros((), dtype).item()), mask=np.asarray(x.isna()))


def _complete(call: Call, frame: Any) -> Any:
    """The frame in a dtype of NumPy's."""
    if ma.is_masked(values := _values(frame)):
        raise ValueError(f"{call.name}: `{call.method}` cannot skip missing values; fill them or drop them")
    return pd.DataFrame(ma.getdata(values), *frame.axes)


def _nullable(result: Any, in_arrow: bool) -> Any:
    if np.ndim(result) != 1:
        return result
    data, mask = ma.getdata(result), ma.getmaskarray(result)
    if data.dtype.kind == "c":
        return np.where(mask, np.nan, data)
    if data.dtype.kind not in "biu":
        # pandas has no nullable halves.
        data = data.astype(np.promote_types(data.dtype, np.float32), copy=False)
    if in_arrow:
        return pd.arrays.ArrowExtensionArray(_fork.imported("pyarrow").array(data, mask=mask))
    column = pd.array(data, copy=False)
    column[mask] = pd.NA
    return column
