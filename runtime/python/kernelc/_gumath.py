"""Loops for gumath, whose strided ABI is theirs."""

from collections.abc import Callable
from typing import Any

from . import _fork, _native
from ._call import kernel_of
from ._code import Loop

# gumath's table never forgets an address.
_REGISTERED: list[Loop] = []


def register_gumath(kernel: Callable[..., Any], name: str | None = None) -> Any:
    """Add an elementwise kernel's loops to gumath's table, under its own name or this one, and give gumath's function.

    A kernel without a signature has the loops that its calls so far have needed.
    """
    gumath = _fork.imported("gumath")
    found = kernel_of(kernel)
    # gumath has no bfloat16.
    loops = [loop for loop in found.loops() if "bfloat16" not in loop.dtypes]
    if not loops:
        raise ValueError(f"{found.name} has no loop that gumath can take; give it a signature, or call it first")
    if found.gufunc is None or found.gufunc.replace("()", "").strip(",->"):
        raise ValueError(f"{found.name} is not elementwise, and gumath lays out core dimensions differently")
    errors = (error for loop in loops for error in loop.manifest["errors"])
    # The schedule of an elementwise loop asks for no more memory than a small window.
    for error in (error for error in errors if not error.get("schedule")):
        raise ValueError(f"{found.name} can fail at {error['file']}:{error['line']}, and gumath would not report it")
    _REGISTERED.extend(loops)
    for loop in loops:
        # gumath writes several results without parentheses.
        signature = loop.manifest["signature"].replace("(", "").replace(")", "")
        address = _native.gumath_loop(loop.code.image, loop.manifest["symbol"])
        function = gumath.unsafe_add_kernel(
            name=name or found.name, sig=signature, tag="Strided", vectorize=True, ptr=address
        )
    return function
