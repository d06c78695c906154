"""Python's values and functions in the kernel language."""

import builtins
import math
from types import FunctionType

import numpy as np

from . import _dtypes

# Where the language has another name.
_RENAMED = {
    "np.amax": "max",
    "np.amin": "min",
    "np.around": "round",
    "np.bitwise_count": "popcount",
    **{name: f"__builtins__.{name}" for name in ("sum", "min", "max", "any", "all")},
}

# Helpers for functions that the language lacks, or has with another meaning: their parameters and their result.
_HELPERS = {
    "round": ("x", "int(round(x))"),
    "math.degrees": ("x", "x * (180 / pi)"),
    "math.radians": ("x", "x * (pi / 180)"),
    "np.degrees": ("x", "multiply(x, 180 / pi)"),
    "np.radians": ("x", "multiply(x, pi / 180)"),
    "np.rad2deg": ("x", "multiply(x, 180 / pi)"),
    "np.deg2rad": ("x", "multiply(x, pi / 180)"),
    "np.square": ("x", "multiply(x, x)"),
    "np.real": ("x", "x.real"),
    "np.imag": ("x", "x.imag"),
    "np.logical_and": ("x, y", "bool_(x) & bool_(y)"),
    "np.logical_or": ("x, y", "bool_(x) | bool_(y)"),
    "np.logical_xor": ("x, y", "bool_(x) ^ bool_(y)"),
    "np.logical_not": ("x", "~bool_(x)"),
}

# The built-ins that those helpers and the spellings of constants use.
RESERVED = frozenset({"int", "float", "complex", "bool_", "round", "multiply", "pi", "inf", "nan"})

# NumPy takes their second argument for an axis.
REDUCTIONS = (np.sum, np.prod, np.min, np.max, np.amin, np.amax, np.mean, np.any, np.all, np.argmin, np.argmax)


def qualified_name(value: object) -> str | None:
    """Like `np.exp`, `math.exp` or `abs`, for a function or a class of those three modules."""
    name = getattr(value, "__name__", None)
    for prefix, module in (("", builtins), ("math.", math), ("np.", np)):
        # IEEE's remainder is not NumPy's, which the compiler has.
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
        return cast_to(value)
    if isinstance(value, type) and issubclass(value, np.generic) and value is not np.generic:
        try:
            return cast_to(np.dtype(value))
        except TypeError:
            return None
    name = qualified_name(value) or ""
    return _RENAMED.get(name) or name.removeprefix("np.").replace("math.", "__math__.") or None


def cast_to(dtype: _dtypes.DType) -> str | None:
    """What a body calls a dtype. There `bool` is Python's."""
    name = _dtypes.name_of(dtype)
    return "bool_" if name == "bool" else name
