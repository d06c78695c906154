"""Which objects are Arrow's columns."""

from typing import Any

import numpy as np

from . import _fork


def is_column(value: Any) -> bool:
    """Tables are matrices. pandas offers every Series as a stream, but keeps most in NumPy's arrays."""
    if len(getattr(value, "shape", ())) > 1:
        return False
    if library(value) == "pandas":
        dtype = getattr(value, "dtype", None)
        return hasattr(getattr(value, "array", value), "__arrow_array__") or dtype == np.dtype(object)
    return hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_stream__")


def capsules(column: Any) -> Any:
    """Its schema and its array, for which several chunks are copied into one."""
    if not hasattr(column, "__arrow_c_array__"):
        pyarrow = _fork.imported("pyarrow")
        column = pyarrow.chunked_array(column) if hasattr(column, "__arrow_c_stream__") else pyarrow.array(column)
        if isinstance(column, pyarrow.ChunkedArray):
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column.__arrow_c_array__()


def to_pyarrow(result: tuple[object, ...]) -> Any:
    return _fork.imported("pyarrow").array(_Column(result))


def library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


class _Column:
    def __init__(self, capsules: tuple[object, ...]) -> None:
        self.capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, ...]:
        return self.capsules
