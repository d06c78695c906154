"""Python's values and functions in the kernel language."""

import builtins
import math
from types import FunctionType

import numpy as np

from . import _dtypes

# Where the language has another name.
_RENAMED = {"amax": "max", "amin": "min", "around": "round", "bitwise_count": "popcount"}

_OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "matmul": "@",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "left_shift": "<<",
    "right_shift": ">>",
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}

# Helpers for functions that the language lacks, or has with another meaning: their parameters and their result.
_HELPERS = {
    "round": ("x", "int(round(x))"),
    "math.floor": ("x", "int(floor(x))"),
    "math.ceil": ("x", "int(ceil(x))"),
    "math.trunc": ("x", "int(trunc(x))"),
    "math.pow": ("x, y", "pow(1.0 * x, y)"),
    "math.fmod": ("x, y", "fmod(1.0 * x, y)"),
    "math.degrees": ("x", "x * (180 / pi)"),
    "math.radians": ("x", "x * (pi / 180)"),
    "np.degrees": ("x", "x * (180 / pi)"),
    "np.radians": ("x", "x * (pi / 180)"),
    "np.rad2deg": ("x", "x * (180 / pi)"),
    "np.deg2rad": ("x", "x * (pi / 180)"),
    "np.square": ("x", "x * x"),
    "np.negative": ("x", "-x"),
    "np.positive": ("x", "+x"),
    "np.invert": ("x", "~x"),
    "np.real": ("x", "x.real"),
    "np.imag": ("x", "x.imag"),
    "np.logical_and": ("x, y", "bool(x) & bool(y)"),
    "np.logical_or": ("x, y", "bool(x) | bool(y)"),
    "np.logical_xor": ("x, y", "bool(x) ^ bool(y)"),
    "np.logical_not": ("x", "~bool(x)"),
    **{f"np.{name}": ("x, y", f"x {operator} y") for name, operator in _OPERATORS.items()},
}

# The built-ins that those helpers and the spellings of constants use.
RESERVED = frozenset(
    {"int", "float", "complex", "bool", "round", "floor", "ceil", "trunc", "pow", "fmod", "pi", "inf", "nan"}
)

# NumPy takes their second argument for an axis.
REDUCTIONS = (np.sum, np.prod, np.min, np.max, np.amin, np.amax, np.mean, np.any, np.all, np.argmin, np.argmax)


def qualified_name(value: object) -> str | None:
    """Like `np.exp`, `math.exp` or `abs`, for a function or a class of those three modules."""
    name = getattr(value, "__name__", None)
    for prefix, module in (("", builtins), ("math.", math), ("np.", np)):
        # IEEE's remainder is not the `%` that the compiler would suggest.
        if isinstance(name, str) and vars(module).get(name) is value is not math.remainder:
            return prefix + name
    return None


def helper(value: object) -> tuple[str, str] | None:
    return _HELPERS.get(qualified_name(value) or "")


def function(value: object) -> FunctionType | None:
    """What to translate for a plain function, or for a kernel without a signature."""
    value = getattr(value, "_function", None) if isinstance(value, np.ufunc) else value
    return value if isinstance(value, FunctionType) and str(value.__module__).split(".")[0] != "numpy" else None


def builtin(value: object) -> str | None:
    """The name of a function or a dtype. The compiler says whether it has that function, and what to write if not."""
    if isinstance(value, np.dtype):
        return _dtypes.name_of(value)
    if isinstance(value, type) and issubclass(value, np.generic) and value is not np.generic:
        try:
            return _dtypes.name_of(np.dtype(value))
        except TypeError:
            return None
    name = (qualified_name(value) or "").rpartition(".")[2]
    return _RENAMED.get(name, name) or None
