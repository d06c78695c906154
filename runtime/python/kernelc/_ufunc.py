"""What the user holds of a kernel that NumPy can express."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _dispatch, _fork, _native
from ._kernel import Kernel


def _method(name: str) -> Callable[..., Any]:
    def method(self: "UFunc", /, *args: Any, **options: Any) -> Any:
        if _native.are_plain((*args, *options.values())):
            return getattr(self.ufunc, name)(*args, **options)
        return _fork.imported("._foreign").apply(self, name, args, options)

    method.__name__, method.__qualname__, method.__doc__ = name, f"UFunc.{name}", f"As `numpy.ufunc.{name}`."
    return method


@_native.with_shortcut
class UFunc:
    """A kernel with the methods, keywords and attributes of a ufunc. `ufunc` is the `numpy.ufunc` inside it.

    NumPy's own arrays go straight to that. Other libraries assume too much of a ufunc, so it sees to their arrays first.
    """

    def __init__(self, kernel: Kernel, ufunc: np.ufunc, name: str) -> None:
        self._kernel, self.ufunc, self.__name__, self.__doc__ = kernel, ufunc, name, kernel.doc
        self.nin, self.nout, self.nargs, self.signature = ufunc.nin, ufunc.nout, ufunc.nargs, ufunc.signature
        self.types, self.ntypes, self.identity = ufunc.types, ufunc.ntypes, ufunc.identity
        self.resolve_dtypes = ufunc.resolve_dtypes

    __call__ = _call_foreign = _method("__call__")
    reduce = _method("reduce")
    accumulate = _method("accumulate")
    reduceat = _method("reduceat")
    outer = _method("outer")
    at = _method("at")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """pandas' `apply` gives an instance of `numpy.ufunc` whole blocks, along any axis. Only elements allow that."""
        return np.ufunc if self.signature is None else UFunc

    def __reduce__(self) -> tuple[Any, ...]:
        return make, (self._kernel,)

    def __repr__(self) -> str:
        return f"<kernel {self._kernel.name!r}>"


def make(kernel: Kernel) -> UFunc:
    """Stored pickles name this function."""
    return UFunc(kernel, _dispatch.new_ufunc(kernel), kernel.name)
