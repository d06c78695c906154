"""Python's values and functions in the kernel language."""

import builtins
import math
import sys
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from . import _dtypes

# What a translation starts with. With these prefixes, no name of the user's can hide a function of NumPy.
IMPORTS = "import numpy as __numpy__, scipy as __scipy__\n"

# The compiler says which of their functions it has.
_MODULES = ("numpy", "numpy.linalg", "numpy.fft", "numpy.lib.stride_tricks", "scipy.special")

_DERIVATIVES = ("grad", "value_and_grad", "jvp", "vjp", "stop_gradient", "custom_jvp")

# Helpers for functions that the language lacks, or has with another meaning: their parameter and their result.
_HELPERS = {"round": ("x", "int(round(x))")}

# The built-ins that those helpers and the spellings of constants use.
RESERVED = frozenset({"bool", "int", "float", "complex", "round", "inf", "nan"})


def helper(value: object) -> tuple[str, str] | None:
    return _HELPERS.get(builtin(value) or "")


def function(value: Any) -> FunctionType | None:
    """What to translate for a plain function, a kernel without a signature, or a function that Numba compiles."""
    if _package(type(value)) == "numba":
        value = getattr(getattr(value, "_dispatcher", value), "py_func", None)
    elif _package(type(value)) == "kernelc":
        value = vars(value).get("_function")
    return value if isinstance(value, FunctionType) and _package(value) not in ("numpy", "scipy") else None


def is_vectorised(value: Any) -> bool:
    """Whether what `function` takes is applied to each element of its arrays."""
    return _package(type(value)) == "kernelc" or type(value).__name__ == "DUFunc"


def _package(value: Any) -> str:
    return str(value.__module__).partition(".")[0]


def builtin(value: object) -> str | None:
    """The name of a function or a dtype. The compiler says whether it has that function, and what to write if not."""
    if isinstance(value, type) and issubclass(value, np.generic) and value is not np.generic:
        try:
            value = np.dtype(value)
        except TypeError:
            return None
    if isinstance(value, np.dtype):
        return (name := cast_to(value)) and f"__numpy__.{name}"
    if not isinstance(name := getattr(value, "__name__", None), str):
        return None
    if isinstance(value, FunctionType) and value.__module__ == f"{__package__}._derivatives" and name in _DERIVATIVES:
        return f"__numpy__.{name}"
    if vars(builtins).get(name) is value:
        return f"__builtins__.{name}" if name in ("sum", "min", "max", "any", "all") else name
    # IEEE's remainder is not NumPy's, which the compiler has.
    if vars(math).get(name) is value is not math.remainder:
        return f"__math__.{name}"
    if value is getattr(sys.modules.get("numba"), "prange", None):
        return "range"
    homes = (sys.modules[module] for module in _MODULES if module in sys.modules)
    return next((in_module(home, name) for home in homes if vars(home).get(name) is value), None)


def in_module(module: object, name: str) -> str | None:
    """What a translation calls a name in one of NumPy's modules."""
    if not isinstance(module, ModuleType) or module.__name__ not in _MODULES:
        return None
    package, dot, rest = module.__name__.partition(".")
    return f"__{package}__{dot}{rest}.{name}"


def is_option(value: object) -> bool:
    """Whether an argument can only be a constant: None, a string, a dtype, a function, or a tuple that has one."""
    if isinstance(value, tuple):
        return any(map(is_option, value)) and all(is_option(item) or np.isscalar(item) for item in value)
    if type(value) is np.ndarray:
        return False
    return (
        value is None or isinstance(value, str | np.dtype | type) or callable(value) and not hasattr(value, "__array__")
    )


def are_integers(value: object) -> bool:
    return isinstance(value, int) or type(value) is tuple and all(map(are_integers, value))


def cast_to(dtype: _dtypes.DType) -> str | None:
    """What a body calls a dtype. There `bool` is Python's."""
    name = _dtypes.name_of(dtype)
    return "bool_" if name == "bool" else name
