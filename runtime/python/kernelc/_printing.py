"""Shows what a kernel prints, as Python would have."""

from typing import Any

import numpy as np

from . import _dtypes

# Its bytes, dtype and shape; how many axes are lists; whether its numbers are Python's; whether it is in a tuple.
Value = tuple[bytes, str, tuple[int, ...], int, bool, bool]


def show(*items: str | Value) -> None:
    # It is flushed, because whoever prints in a kernel may be looking for a crash or a hang.
    print("".join(item if isinstance(item, str) else _text(item) for item in items), end="", flush=True)


def _text(value: Value) -> str:
    data, dtype, shape, lists, is_python, is_inner = value
    shown = _object(np.frombuffer(data, _dtypes.named(dtype)).reshape(shape)[()], lists, is_python)
    return repr(shown) if is_inner else str(shown)


def _object(array: Any, lists: int, is_python: bool) -> object:
    if lists:
        return [_object(row, lists - 1, is_python) for row in array]
    return array.item() if is_python and array.ndim == 0 else array
