"""What NumPy would get wrong in making an array: it drops masks, and rounds integers to put a NaN among them."""

from collections import deque
from typing import Any

import numpy as np

from . import _fork, _native
from ._arrow import library


def with_masks(kernel: str, value: Any) -> Any:
    """A list that holds masked elements, at any depth, as a masked array. Anything else stays as it is."""
    if not isinstance(value, list | tuple | deque) or _native.are_plain((value,)):
        return value
    items = [with_masks(kernel, item) for item in value]
    for item in items:
        check(kernel, item)
    if any(isinstance(item, np.ndarray) and np.any(getattr(item, "mask", False)) for item in items):
        ma = _fork.imported("numpy.ma")
        # `ma.masked` is a float64, which would make floats of the rest.
        return ma.stack([ma.array(False, mask=True) if item is ma.masked else item for item in items])
    return value


def check(kernel: str, value: Any) -> None:
    """Refuse a column or a table that is about to become a NumPy array, unless that would have the same values."""
    match library(value):
        case "pyarrow":
            missing = any(_arrow_has_missing(kernel, column) for column in getattr(value, "columns", [value]))
        case "polars":
            pl = _fork.imported("polars")
            columns = value.get_columns() if isinstance(value, pl.DataFrame) else [value]
            missing = any(isinstance(column, pl.Series) and column.has_nulls() for column in columns)
        case "pandas":
            columns = [column for _, column in value.items()] if getattr(value, "ndim", 0) == 2 else [value]
            missing = any(map(_pandas_has_missing, columns))
        case _:
            missing = False
    if missing:
        advice = "fill them, or give kernelc.call each column as a plain Arrow array"
        raise ValueError(f"{kernel}: this {type(value).__name__} has missing values; {advice}")


def matrix(value: Any) -> Any:
    """pandas would make objects of a frame's numbers, unless NumPy has their dtypes and none is bool."""
    if library(value) != "pandas" or getattr(value, "ndim", 0) != 2:
        return value
    if len(dtypes := set(value.dtypes)) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return value
    copy = np.column_stack([np.asarray(column) for _, column in value.items()])
    # A write to it would be lost.
    copy.flags.writeable = False
    return copy


def _pandas_has_missing(column: Any) -> bool:
    """A NaN is a value where NumPy holds it, or a sparse array of floats."""
    dtype = getattr(column, "dtype", None)
    if dtype is None or isinstance(dtype, np.dtype) and dtype.kind != "O":
        return False
    return not (hasattr(dtype, "fill_value") and dtype.kind in "fc") and bool(column.isna().any())


def _arrow_has_missing(kernel: str, column: Any) -> bool:
    pa = _fork.imported("pyarrow")
    if isinstance(column, pa.ChunkedArray):
        return any(_arrow_has_missing(kernel, chunk) for chunk in column.chunks)
    if not isinstance(column, pa.Array):
        return False
    # Their own `null_count` leaves out the nulls among the values that they encode.
    if isinstance(column, pa.DictionaryArray):
        return _arrow_has_missing(kernel, column.dictionary_decode())
    if isinstance(column, pa.RunEndEncodedArray):
        return _arrow_has_missing(
            kernel, column.values.slice(column.find_physical_offset(), column.find_physical_length())
        )
    if isinstance(column, pa.FixedShapeTensorArray) or pa.types.is_nested(column.type):
        raise TypeError(
            f"{kernel}: a column of {column.type} is not an array of numbers; kernelc.call takes lists and tensors"
        )
    if isinstance(column, pa.ExtensionArray):
        raise TypeError(f"{kernel}: the extension type `{column.type.extension_name}` is not supported")
    return bool(column.null_count)
