"""pandas' objects. pandas takes every ufunc to be elementwise, and runs it on what a nullable column hides."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ma

from .. import _fork, _lossless
from . import axes
from .axes import Dimension
from .call import Call

_LABELLED = (pd.DataFrame, pd.Series)
_NULLABLE = (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.ArrowExtensionArray)
_NA = type(pd.NA)
TYPES = (*_LABELLED, pd.Index, pd.api.extensions.ExtensionArray, _NA)


def apply(call: Call) -> Any:
    if frames := [x for x in call.operands() if isinstance(x, pd.DataFrame)]:
        call = call.converted(lambda x: x.array if isinstance(x, pd.Index) and _has_nullable(x) else x)
    operands = call.operands()
    is_labelled = any(isinstance(x, _LABELLED) for x in operands)
    for operand in operands:
        for part in _unmasked(operand, bool(frames)):
            _lossless.check(call.name, part)
    if call.method == "at":
        target, *others = call.inputs
        call = call._replace(inputs=(target, *map(_values, others)))
        return call.offer([target]) if isinstance(target, TYPES) else call.returned(call.run())
    has_gaps = any(isinstance(x, (ma.MaskedArray, *_NULLABLE, _NA)) for x in operands)
    if frames and has_gaps and ("out" in call.options or call.method == "outer"):
        raise TypeError(f"{call.name}: a DataFrame and a masked or nullable array cannot have `out`, or be `outer`")
    if any(isinstance(out, TYPES) for out in call.outs):
        # Only pandas can write to them. It calls back for the values.
        return call.offer(operands)
    if not is_labelled and not has_gaps:
        return call.offer(operands)
    if not is_labelled:
        return _on_nullable(call)
    if call.ufunc.signature:
        return _on_cores(call)
    if call.method != "__call__" and any(map(_has_nullable, frames)):
        plain = call.converted(lambda x: _complete(call, x) if isinstance(x, pd.DataFrame) else x)
        return call.returned(plain.run())
    is_mixed = any(_has_nullable(frame) or frame.dtypes.nunique() > 1 for frame in frames)
    makes_columns = call.method == "__call__" and "out" not in call.options and all(x.shape[1] for x in frames)
    if makes_columns and (is_mixed or has_gaps):
        return _by_column(call) if frames else _on_series(call)
    return call.offer(operands)


def _unmasked(operand: Any, beside_frames: bool) -> list[Any]:
    """Its parts that will become plain NumPy arrays. pandas makes one of all that meets a frame."""
    if isinstance(operand, pd.DataFrame):
        columns = [operand.iloc[:, n] for n, dtype in enumerate(operand.dtypes) if not isinstance(dtype, np.dtype)]
        return [column for column in columns if not _has_nullable(column)]
    if isinstance(operand, _NULLABLE):
        return []
    if isinstance(operand, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return [] if _has_nullable(operand) else [operand]
    return [operand] if beside_frames else []


def _on_nullable(call: Call) -> Any:
    """For the arrays inside nullable columns."""
    if call.is_elementwise and any(x is pd.NA for x in call.inputs):
        # A Python number takes the others' dtype, as `NA` does.
        call = call.converted(lambda x: 0 if x is pd.NA else x)
        call.options["where"] = ma.array(call.options.get("where", True), mask=True)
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

    def labelled(result: Any, own: list[Dimension]) -> Any:
        # One label cannot name an axis that it was broadcast along.
        found = [labels[d] if len(labels.get(d, ())) == n > 0 else None for d, n in zip(own, result.shape, strict=True)]
        values = ma.getdata(result)
        return pd.Series(values, *found, name=_name(call)) if len(own) == 1 else pd.DataFrame(values, *found)

    return call.returned(
        labelled(result, own) if out is None and len(own) in (1, 2) else result for result, out, own in results
    )


def _on_series(call: Call) -> Any:
    """pandas would refuse `NA`, and round the integers around a masked one."""
    aligned, labels = _aligned(call, axes.dimensions(call))
    results = aligned.converted(_array).run()
    return call.returned(pd.Series(_column(result), labels[-1], name=_name(call)) for result in results)


def _by_column(call: Call) -> Any:
    """pandas would cast all columns to one dtype, and drop masks."""
    if any(isinstance(x, pd.Series) for x in call.inputs):
        raise TypeError(f"{call.name}: a Series and a DataFrame cannot be combined element by element")
    aligned, labels = _aligned(call, axes.dimensions(call))
    index, names = labels[-2], labels[-1]

    def column(x: Any, number: int) -> Any:
        if isinstance(x, pd.DataFrame):
            return _array(x.iloc[:, number])
        if not axes.rank(x):
            return x
        values = _values(x)
        data, mask = (np.broadcast_to(it, (len(index), len(names)))[:, number] for it in (values, ma.getmask(values)))
        return ma.array(data, mask=mask) if isinstance(values, ma.MaskedArray) else data

    columns = [aligned.converted(lambda x, n=n: column(x, n)).run() for n in range(len(names))]  # type: ignore[misc]
    frames = (pd.DataFrame(dict(enumerate(map(_column, result))), index) for result in zip(*columns, strict=True))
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


def _name(call: Call) -> Any:
    names = {x.name for x in call.inputs if isinstance(x, pd.Series)}
    return names.pop() if len(names) == 1 else None


def _array(x: Any) -> Any:
    """A Series without its labels."""
    if not isinstance(x, pd.Series):
        return x
    return x.array if _has_nullable(x) else x.to_numpy()


def _column(result: Any) -> Any:
    """pandas makes a NaN of a masked element, which only floats have room for."""
    return _nullable(result, False) if ma.isMA(result) and result.dtype.kind in "biu" and result.mask.any() else result


def _has_nullable(labelled: Any) -> bool:
    dtypes = set(labelled.dtypes) if labelled.ndim == 2 else [labelled.dtype]
    return any(
        not isinstance(dtype, np.dtype) and issubclass(dtype.construct_array_type(), _NULLABLE) for dtype in dtypes
    )


def _values(x: Any) -> Any:
    """As a NumPy array, which is masked if it could have missing values."""
    if x is pd.NA:
        return ma.masked
    if isinstance(x, TYPES) and not _has_nullable(x):
        return np.asarray(_lossless.matrix(x))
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
    if not isinstance(result, np.ndarray) or result.ndim != 1:
        return pd.NA if result is ma.masked else result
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
