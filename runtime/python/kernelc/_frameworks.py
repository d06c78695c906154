"""Finds out whether a call is one for PyTorch or JAX, without importing either."""

import sys
from collections.abc import Sequence
from typing import Any

from . import _fork


def adapter(args: Sequence[Any]) -> Any:
    """The module whose `apply` takes a call with these arguments, or None."""
    for package, name in (("torch", "Tensor"), ("jax", "Array")):
        kind = getattr(sys.modules.get(package), name, None)
        if kind and any(isinstance(value, kind) for value in args):
            return _fork.imported(f"._{package}")
    return None
