"""The dtypes of kernels as NumPy's."""

from functools import cache
from typing import Any

import numpy as np

from . import _fork

DType = np.dtype[Any]

# NumPy has a DType class for each of these, whose values take the dtype of the arrays that they meet.
PYTHON_NUMBERS = (int, float, complex)

# The dtype in which each of Python's numbers is passed, and what makes it one again.
NUMBERS = {
    "truth": ("bool", "bool({0})"),
    "int": ("int64", "int({0})"),
    "float": ("float64", "float({0})"),
    "complex": ("complex128", "complex(float({0}.real), float({0}.imag))"),
}


def kind_of(number: object) -> str:
    """The key in `NUMBERS` for one of Python's numbers."""
    return "truth" if isinstance(number, bool) else type(number).__name__


@cache
def named(name: str) -> DType:
    if name == "bfloat16":
        try:
            # It teaches NumPy the name.
            _fork.imported("ml_dtypes")
        except ImportError as error:
            raise TypeError("NumPy has no bfloat16 without the package ml_dtypes") from error
    return np.dtype(name)


@cache
def name_of(dtype: DType) -> str | None:
    """What the language calls a dtype, if it has it."""
    is_number = dtype.kind in "biu" or dtype.char in "efdFD" and dtype.isbuiltin != 2
    return dtype.name if is_number or dtype.name == "bfloat16" else None
